fixrunner_library(runs . detection engines frameworks patches store trees verdict workspaces)
