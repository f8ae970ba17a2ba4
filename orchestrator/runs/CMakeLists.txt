fixrunner_library(runs ".;change;checks;harbor;hunks;issue" ecosystems engines patches store swebench trees
                  verdict workspaces)
