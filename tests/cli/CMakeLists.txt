fixrunner_test(cli_test . cli)
