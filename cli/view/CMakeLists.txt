fixrunner_library(cli_view . api_chat api_json api_rules common nlohmann_json::nlohmann_json
                  PkgConfig::re2)
