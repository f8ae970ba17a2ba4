add_executable(fixrunner-launcher descendants.cc job.cc main.cc renames.cc)
target_link_libraries(fixrunner-launcher PRIVATE project_options executor_relay Threads::Threads)
set_target_properties(fixrunner-launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                    ${PROJECT_BINARY_DIR}/libexec)

# It starts for every command, so it loads no shared library if the toolchain allows.
include(CheckLinkerFlag)
if(NOT FIXRUNNER_SANITIZE)
  check_linker_flag(CXX -static CAN_LINK_STATICALLY)
endif()
if(CAN_LINK_STATICALLY)
  target_link_options(fixrunner-launcher PRIVATE -static)
endif()
