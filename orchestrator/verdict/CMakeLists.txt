fixrunner_library(verdict . common run_proto)
