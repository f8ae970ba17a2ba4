fixrunner_library(gateway . common api_chat api_client api_json api_rules
                  Poco::Net nlohmann_json::nlohmann_json)
add_subdirectory(routes)
add_subdirectory(ui)
fixrunner_program(fixrunner-gateway gateway_routes)
