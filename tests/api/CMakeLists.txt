fixrunner_test(api_json_test . api_json nlohmann_json::nlohmann_json)
