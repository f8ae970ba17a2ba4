fixrunner_library(proto_json . evaluation_proto orchestrator_proto absl::statusor absl::strings absl::time)
target_link_libraries(proto_json PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(proto_json PRIVATE FIXRUNNER_VERSION="${PROJECT_VERSION}")
