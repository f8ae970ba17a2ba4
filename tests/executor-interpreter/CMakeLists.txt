fixrunner_test(executor_interpreter_test . executor executor_interpreter)
add_dependencies(executor_interpreter_test fixrunner-launcher interpreters)
# Beside libexec/ and share/, where it finds the launcher and the interpreters as the executor does.
set_target_properties(executor_interpreter_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                           ${PROJECT_BINARY_DIR}/test-bin)
