fixrunner_library(cli_client . orchestrator_proto common)
target_link_libraries(cli_client PRIVATE orchestrator_grpc)
