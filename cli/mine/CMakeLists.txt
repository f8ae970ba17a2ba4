fixrunner_library(cli_mine . cli_commands cli_evals http_client PkgConfig::re2)
