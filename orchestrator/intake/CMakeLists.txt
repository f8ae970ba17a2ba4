fixrunner_library(intake . ecosystems engines api_rules patches sources store swebench trees)
