fixrunner_library(store . common orchestrator_proto SQLiteCpp)
