fixrunner_library(runs ".;change;checks;hunks" ecosystems engines patches store swebench trees
                  verdict workspaces)
