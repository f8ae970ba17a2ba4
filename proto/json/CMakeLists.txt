fixrunner_library(proto_json . orchestrator_proto absl::strings absl::time)
target_link_libraries(proto_json PRIVATE nlohmann_json::nlohmann_json)
