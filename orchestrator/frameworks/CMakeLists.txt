# The files of hooks/ run inside test runners. They are compiled in, as HookText.
file(GLOB hooks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/hooks hooks/*.*)
set(entries "")
foreach(hook IN LISTS hooks)
  file(READ hooks/${hook} text)
  string(APPEND entries "      {\"${hook}\", R\"hook(${text})hook\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hooks/${hook})
endforeach()
configure_file(core/hooks.cc.in hooks.cc @ONLY)

fixrunner_library(framework_core core trees run_proto nlohmann_json::nlohmann_json)
target_sources(framework_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/hooks.cc)

# Nothing refers to a runner: each registers itself, so all must be linked.
fixrunner_library(framework_runners runners framework_core PkgConfig::re2 pugixml::pugixml)
fixrunner_library(frameworks . framework_core "$<LINK_LIBRARY:WHOLE_ARCHIVE,framework_runners>")
