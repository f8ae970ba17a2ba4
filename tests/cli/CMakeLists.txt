fixrunner_test(cli_test . cli orchestrator_grpc)
