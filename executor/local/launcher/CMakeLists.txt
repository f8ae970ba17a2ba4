# It starts for every command and runs inside the sandbox, so it loads only the C library.
add_executable(fixrunner-launcher descendants.cc job.cc main.cc)
target_link_libraries(fixrunner-launcher PRIVATE project_options executor_relay Threads::Threads)
target_link_options(fixrunner-launcher PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(fixrunner-launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                    ${PROJECT_BINARY_DIR}/libexec)
