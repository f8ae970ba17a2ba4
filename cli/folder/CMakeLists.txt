fixrunner_library(cli_folder . cli_client proto_rules)
