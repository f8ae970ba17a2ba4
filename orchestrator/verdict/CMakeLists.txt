fixrunner_library(verdict . common api_rules PkgConfig::re2)
