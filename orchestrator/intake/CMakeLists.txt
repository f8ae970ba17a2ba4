fixrunner_library(intake . ecosystems engines api_rules sources store trees)
