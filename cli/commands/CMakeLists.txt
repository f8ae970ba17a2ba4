fixrunner_library(cli_commands . cli_folder cli_services cli_view)
