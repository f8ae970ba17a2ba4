# The relay runs inside the sandbox, so it links nothing but the standard libraries.
fixrunner_library(executor_relay relay)
fixrunner_library(executor_proxy . executor_relay common)
