fixrunner_library(orchestrator_service . chat chat_grpc evals evaluation_grpc intake orchestrator_grpc
                  proto_json runs prometheus-cpp::core)
