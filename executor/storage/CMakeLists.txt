fixrunner_library(executor_storage . executor_files)
