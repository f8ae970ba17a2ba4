fixrunner_library(verdict . common proto_rules)
