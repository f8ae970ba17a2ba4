fixrunner_library(lenient_json . common nlohmann_json::nlohmann_json)
