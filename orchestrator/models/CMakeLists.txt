fixrunner_library(models . common http_client nlohmann_json::nlohmann_json absl::random_random PkgConfig::re2)
