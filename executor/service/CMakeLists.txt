fixrunner_library(executor_service . rpc executor_interpreter absl::synchronization)
