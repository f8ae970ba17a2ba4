fixrunner_library(runs . detection engines executors patches store trees verdict)
