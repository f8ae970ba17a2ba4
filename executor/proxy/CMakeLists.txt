# The relay runs inside the sandbox, so it links nothing but the standard libraries.
fixrunner_library(executor_relay relay)
set_target_properties(executor_relay PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
fixrunner_library(executor_proxy . executor_relay http_client OpenSSL::SSL PkgConfig::re2)
