fixrunner_test(api_client_test . api_client rpc)
