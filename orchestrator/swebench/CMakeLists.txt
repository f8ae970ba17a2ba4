fixrunner_library(swebench . common messages PkgConfig::re2)
