fixrunner_library(executor_service . executor_grpc executor_interpreter interpreter_grpc
                  operations_grpc absl::synchronization)
