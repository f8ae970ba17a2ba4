fixrunner_library(orchestrator_service . chat rpc evals intake
                  api_json runs prometheus-cpp::core)
