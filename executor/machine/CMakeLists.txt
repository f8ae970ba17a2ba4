fixrunner_library(executor_machine . executor_proxy api_rules messages common)
target_link_libraries(executor_machine PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus)
