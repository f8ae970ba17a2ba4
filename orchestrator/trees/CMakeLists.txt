fixrunner_library(trees . common messages PkgConfig::re2 ZLIB::ZLIB)
