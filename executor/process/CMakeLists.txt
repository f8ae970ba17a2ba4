fixrunner_library(executor_process . executor_files executor_machine PkgConfig::libseccomp)
