fixrunner_library(cli_mine . cli_commands PkgConfig::re2)
