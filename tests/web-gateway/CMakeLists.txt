fixrunner_test(gateway_test . gateway)
