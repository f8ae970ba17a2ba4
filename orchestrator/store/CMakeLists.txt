fixrunner_library(store . common messages SQLiteCpp)
