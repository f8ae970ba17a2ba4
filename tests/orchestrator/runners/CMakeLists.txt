fixrunner_test(runners_test . frameworks)
