fixrunner_library(cli_services . cli_client)
