fixrunner_test(runs_test . runs)
