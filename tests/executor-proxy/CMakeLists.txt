fixrunner_test(executor_proxy_test . executor_proxy)
