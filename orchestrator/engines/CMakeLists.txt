fixrunner_library(engines . patches run_proto)
