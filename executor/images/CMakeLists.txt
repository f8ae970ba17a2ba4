fixrunner_library(executor_images . executor_toolchains nlohmann_json::nlohmann_json OpenSSL::Crypto
                  PkgConfig::libarchive PkgConfig::libgit2 PkgConfig::re2)
