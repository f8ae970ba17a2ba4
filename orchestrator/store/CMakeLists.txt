fixrunner_library(store . common evaluation_proto orchestrator_proto SQLiteCpp)
