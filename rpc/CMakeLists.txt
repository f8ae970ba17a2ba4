fixrunner_library(rpc . common stubs gRPC::grpc++_reflection)
