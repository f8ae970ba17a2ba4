fixrunner_library(patches . trees messages PkgConfig::libgit2 PkgConfig::re2 ZLIB::ZLIB)
