fixrunner_library(cli_view . proto_chat proto_json proto_rules common nlohmann_json::nlohmann_json
                  PkgConfig::re2)
