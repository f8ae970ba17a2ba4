fixrunner_library(api_rules rules messages common)
fixrunner_library(api_chat chat messages common nlohmann_json::nlohmann_json PkgConfig::re2)
fixrunner_library(api_json json messages common nlohmann_json::nlohmann_json)
target_compile_definitions(api_json PRIVATE FIXRUNNER_VERSION="${PROJECT_VERSION}")
