fixrunner_test(frameworks_test . frameworks)
