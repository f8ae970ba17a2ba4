fixrunner_library(runs ".;checks" ecosystems engines patches store trees verdict workspaces)
