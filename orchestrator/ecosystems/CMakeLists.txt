fixrunner_library(ecosystems_shared . api_rules trees messages nlohmann_json::nlohmann_json PkgConfig::re2 pugixml::pugixml
                  tomlplusplus::tomlplusplus)

# These files run inside test frameworks.
fixrunner_embed(ecosystems_shared */hooks orchestrator/ecosystems/framework.h HookText)

add_library(ecosystems INTERFACE)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  fixrunner_library(ecosystem_${folder} ${folder} ecosystems_shared)
  # Nothing refers to a folder's code: it registers itself, so all of it must be linked.
  target_link_libraries(ecosystems INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,ecosystem_${folder}>")
endforeach()
