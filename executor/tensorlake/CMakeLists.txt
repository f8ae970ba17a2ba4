add_subdirectory(guest)
fixrunner_library(executor_tensorlake . executor_local http_client messages
                  nlohmann_json::nlohmann_json)
