fixrunner_library(cli_mine . cli_commands cli_evals PkgConfig::re2)
