fixrunner_library(store . api_rules SQLiteCpp)
