fixrunner_library(ecosystems_shared . trees messages nlohmann_json::nlohmann_json PkgConfig::re2 pugixml::pugixml
                  tomlplusplus::tomlplusplus)

# The files of each hooks/ run inside test frameworks. HookText gives them by their names.
file(GLOB hooks CONFIGURE_DEPENDS */hooks/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hooks})
foreach(hook IN LISTS hooks)
  cmake_path(GET hook FILENAME name)
  if(DEFINED text_of_${name})
    message(FATAL_ERROR "Two hooks are named ${name}.")
  endif()
  file(READ ${hook} text_of_${name})
  string(APPEND entries "      {\"${name}\", R\"embedded(${text_of_${name}})embedded\"},\n")
endforeach()
set(header orchestrator/ecosystems/framework.h)
set(function HookText)
configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in hooks.cc @ONLY)
target_sources(ecosystems_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/hooks.cc)

add_library(ecosystems INTERFACE)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  fixrunner_library(ecosystem_${folder} ${folder} ecosystems_shared)
  # Nothing refers to a folder's code: it registers itself, so all of it must be linked.
  target_link_libraries(ecosystems INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,ecosystem_${folder}>")
endforeach()
