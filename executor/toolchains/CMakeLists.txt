add_subdirectory(kit)
fixrunner_library(executor_toolchains . executor_machine executor_storage PkgConfig::re2)
