add_subdirectory(files)
add_subdirectory(launcher)
add_subdirectory(process)
fixrunner_library(executor_local . executor_process executor_proxy)
