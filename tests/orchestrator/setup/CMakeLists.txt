fixrunner_test(setup_test . setup)
