fixrunner_library(cli_commands . api_sides cli_folder cli_services cli_view)
