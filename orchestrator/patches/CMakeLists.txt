fixrunner_library(patches . trees run_proto PkgConfig::libgit2 PkgConfig::re2 ZLIB::ZLIB)
