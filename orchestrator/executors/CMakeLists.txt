fixrunner_library(executors . common executor_grpc interpreter_grpc operations_grpc proto_rules trees)
