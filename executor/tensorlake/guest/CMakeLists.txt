fixrunner_library(executor_guest . executor_process messages)

add_executable(fixrunner-guest main.cc)
set_target_properties(fixrunner-guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                 ${PROJECT_BINARY_DIR}/libexec)
if(NOT CAN_LINK_STATICALLY)
  target_link_libraries(fixrunner-guest PRIVATE executor_guest)
  return()
endif()

# It runs in any image, so it is static. Our targets would bring shared libraries with them, so it
# takes only their archives.
pkg_check_modules(guest REQUIRED protobuf absl_statusor absl_str_format absl_time)
set(archives executor_guest executor_process executor_files api_rules common messages)
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archive_files)
list(REMOVE_DUPLICATES guest_STATIC_LIBRARIES)
add_dependencies(fixrunner-guest ${archives})
target_link_libraries(fixrunner-guest PRIVATE project_options ${archive_files} -Wl,--start-group
                                              ${guest_STATIC_LIBRARIES} -Wl,--end-group)
# mold looks back in earlier archives for the C++ library's templates, and so would take in members
# of `common` that need spdlog and OpenSSL.
target_link_options(fixrunner-guest PRIVATE -fuse-ld=bfd -static -s LINKER:--gc-sections)
