fixrunner_library(workspaces . executors messages trees)
