fixrunner_library(intake . detection engines executors proto_rules sources store trees)
