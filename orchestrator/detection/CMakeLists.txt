fixrunner_library(detection . trees messages PkgConfig::re2 nlohmann_json::nlohmann_json
                  tomlplusplus::tomlplusplus)
