# What `cmake --install` and the Debian package hold. The programs find each other and their data
# from their own folder, so these folders are fixed and the prefix is free.

install(TARGETS fixrunner fixrunner-executor fixrunner-gateway fixrunner-orchestrator
        DESTINATION bin)
install(TARGETS fixrunner-launcher fixrunner-guest DESTINATION libexec)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/fixrunner/ui fixtures
        DESTINATION share/fixrunner
        PATTERN node_modules EXCLUDE)
set(interpreters ${PROJECT_BINARY_DIR}/share/fixrunner/interpreters)
install(DIRECTORY ${interpreters} DESTINATION share/fixrunner PATTERN esbuild EXCLUDE)
install(PROGRAMS ${interpreters}/esbuild DESTINATION share/fixrunner/interpreters)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/fixrunner/kit ${PROJECT_BINARY_DIR}/share/fixrunner/rows
        DESTINATION share/fixrunner USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/fixrunner)
install(DIRECTORY proto/fixrunner DESTINATION share/doc/fixrunner/proto)
install(FILES README.md .env.example DESTINATION share/doc/fixrunner)
install(CODE "set(wheels \"${PROJECT_BINARY_DIR}/executor/interpreter/runtime/wheels\")")
install(SCRIPT cmake/InstallLicences.cmake)
# `./dev package` fetches it.
install(DIRECTORY ${PROJECT_BINARY_DIR}/licences/py-rattler
        DESTINATION share/doc/fixrunner/licences OPTIONAL)
install(DIRECTORY deploy/ci DESTINATION share/doc/fixrunner/deploy OPTIONAL
        FILES_MATCHING PATTERN *.yml)

# For tools/archive/make.sh.
add_executable(fixrunner-start EXCLUDE_FROM_ALL tools/archive/start.cc)
target_link_libraries(fixrunner-start PRIVATE project_options)
target_link_options(fixrunner-start PRIVATE -static -s)

# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The fixrunner project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "repairs a broken repository, and proves or disproves the fix")
set(CPACK_PACKAGE_DESCRIPTION
    "fixrunner runs a repository's tests in a sandbox, gets a fix from a model, an
agent or a patch, and judges it test by test. It has a command line, a web UI,
and REST and gRPC services.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
# The libraries are read off the programs. These are the programs that they run.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, ca-certificates, git, nodejs (>= 18), npm, python3 (>= 3.10)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "build-essential, python3-pip, python3-venv, golang-go, cargo-web | cargo, buildah, runc")
include(CPack)
