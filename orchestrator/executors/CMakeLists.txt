fixrunner_library(executors . common executor_grpc proto_rules trees)
