fixrunner_library(runs . ecosystems engines patches store trees verdict workspaces)
