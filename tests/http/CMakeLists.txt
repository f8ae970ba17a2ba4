fixrunner_test(http_test . http_client)
