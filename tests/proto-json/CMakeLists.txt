fixrunner_test(proto_json_test . proto_json nlohmann_json::nlohmann_json)
