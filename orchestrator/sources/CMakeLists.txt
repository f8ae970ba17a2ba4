fixrunner_library(sources . trees orchestrator_proto PkgConfig::libzip PkgConfig::re2
                  nlohmann_json::nlohmann_json)
