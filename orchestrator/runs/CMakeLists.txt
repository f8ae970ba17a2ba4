fixrunner_library(runs ".;checks;hunks" ecosystems engines patches store trees verdict workspaces)
