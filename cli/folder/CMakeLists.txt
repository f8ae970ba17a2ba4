fixrunner_library(cli_folder . cli_client api_rules)
