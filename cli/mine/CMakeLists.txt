fixrunner_library(cli_mine . cli_commands cli_evals cli_harbor http_client PkgConfig::re2)
