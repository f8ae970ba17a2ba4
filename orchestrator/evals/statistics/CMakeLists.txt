fixrunner_library(eval_statistics . api_rules absl::str_format)
