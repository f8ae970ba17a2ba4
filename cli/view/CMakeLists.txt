fixrunner_library(cli_view . proto_json common PkgConfig::re2)
