fixrunner_library(gateway . common proto_chat proto_json proto_rules chat_grpc evaluation_grpc
                  operations_grpc orchestrator_grpc Poco::Net nlohmann_json::nlohmann_json)
add_subdirectory(routes)
add_subdirectory(ui)
fixrunner_program(fixrunner-gateway gateway_routes)
