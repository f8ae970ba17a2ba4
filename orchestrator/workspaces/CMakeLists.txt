fixrunner_library(workspaces . executors run_proto trees)
