fixrunner_library(setup . intake runs)
