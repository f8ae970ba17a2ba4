fixrunner_library(intake . ecosystems engines executors api_rules sources store trees)
