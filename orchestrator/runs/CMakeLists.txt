fixrunner_library(runs . detection engines executors frameworks patches store trees verdict)
