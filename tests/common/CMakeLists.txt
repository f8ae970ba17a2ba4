fixrunner_test(common_test .)
