fixrunner_library(orchestrator_service . chat chat_grpc intake orchestrator_grpc proto_json runs)
