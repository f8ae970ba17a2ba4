fixrunner_library(runs ".;change;checks;hunks" ecosystems engines patches store trees verdict
                  workspaces)
