fixrunner_library(trees . common messages)
