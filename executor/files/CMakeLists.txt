fixrunner_library(executor_files . executor_backend)
