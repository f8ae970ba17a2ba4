fixrunner_library(runs ".;change;checks;hunks;issue" ecosystems engines patches store swebench trees
                  verdict workspaces)
