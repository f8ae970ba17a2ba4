fixrunner_library(eval_statistics . proto_rules absl::str_format)
