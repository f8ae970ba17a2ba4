fixrunner_library(cli_folder . api_client api_rules)
