fixrunner_library(sources . api_sides trees http_client messages PkgConfig::libzip PkgConfig::re2
                  nlohmann_json::nlohmann_json)
