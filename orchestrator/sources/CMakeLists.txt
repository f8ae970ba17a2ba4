fixrunner_library(sources . trees http_client messages PkgConfig::libzip PkgConfig::re2
                  nlohmann_json::nlohmann_json)
