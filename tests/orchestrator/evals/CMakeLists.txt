fixrunner_test(eval_statistics_test . eval_statistics)
