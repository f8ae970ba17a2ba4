add_executable(executor_test_subject subject/main.cc)
target_link_libraries(executor_test_subject PRIVATE project_options Threads::Threads)
if(FIXRUNNER_SANITIZE)
  # It stands for a user's program, and crashes and hoards memory on purpose.
  target_compile_options(executor_test_subject PRIVATE -fno-sanitize=all)
  target_link_options(executor_test_subject PRIVATE -fno-sanitize=all)
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
fixrunner_test(executor_test . executor_local rpc LABEL tensorlake)
add_dependencies(executor_test fixrunner-executor fixrunner-guest executor_test_subject)
target_compile_definitions(
  executor_test
  PRIVATE EXECUTOR_PROGRAM="$<TARGET_FILE:fixrunner-executor>"
          LAUNCHER_PROGRAM="$<TARGET_FILE:fixrunner-launcher>"
          GUEST_PROGRAM="$<TARGET_FILE:fixrunner-guest>"
          PYTHON_PROGRAM="${Python3_EXECUTABLE}"
          SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
          SUBJECT_PROGRAM="$<TARGET_FILE:executor_test_subject>")
