add_subdirectory(guest)
fixrunner_library(executor_tensorlake . executor_storage executor_process http_client
                  nlohmann_json::nlohmann_json)
