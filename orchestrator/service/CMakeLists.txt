fixrunner_library(orchestrator_service . intake orchestrator_grpc proto_json runs)
