fixrunner_library(orchestrator_service . intake orchestrator_grpc runs)
