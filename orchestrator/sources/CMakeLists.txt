fixrunner_library(sources . trees messages PkgConfig::libzip PkgConfig::re2
                  nlohmann_json::nlohmann_json)
