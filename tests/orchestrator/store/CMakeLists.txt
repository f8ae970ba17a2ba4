fixrunner_test(store_test . store)
