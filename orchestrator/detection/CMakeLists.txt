fixrunner_library(detection . trees run_proto PkgConfig::re2 nlohmann_json::nlohmann_json
                  tomlplusplus::tomlplusplus)
