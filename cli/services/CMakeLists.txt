fixrunner_library(cli_services . api_client)
