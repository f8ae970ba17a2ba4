fixrunner_test(engines_test . engines)
