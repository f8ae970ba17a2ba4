fixrunner_library(cli_evals . cli_commands pugixml::pugixml)
