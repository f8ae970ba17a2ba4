fixrunner_library(workspaces . api_rules trees)
