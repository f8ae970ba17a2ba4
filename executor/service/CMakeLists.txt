fixrunner_library(executor_service . rpc executor executor_interpreter absl::synchronization)
