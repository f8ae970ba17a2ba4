fixrunner_library(models . common http_client lenient_json absl::random_random PkgConfig::re2)
