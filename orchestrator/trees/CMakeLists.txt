fixrunner_library(trees . common workspace_proto)
