fixrunner_library(intake . detection engines executors api_rules sources store trees)
