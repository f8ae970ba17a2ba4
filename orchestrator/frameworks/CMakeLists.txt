fixrunner_library(framework_core core trees messages nlohmann_json::nlohmann_json)
# The files of hooks/ run inside test runners.
fixrunner_embed(framework_core hooks orchestrator/frameworks/core/hooks.h HookText)

# Nothing refers to a runner: each registers itself, so all must be linked.
fixrunner_library(framework_runners runners framework_core PkgConfig::re2 pugixml::pugixml)
fixrunner_library(frameworks . framework_core "$<LINK_LIBRARY:WHOLE_ARCHIVE,framework_runners>")
