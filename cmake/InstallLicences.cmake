# Run at install time: copies the licence texts of the code that is bundled or compiled in.
set(licences ${CMAKE_INSTALL_PREFIX}/share/doc/fixrunner/licences)

foreach(project web-gateway/ui executor/interpreter/runtime)
  execute_process(COMMAND npm ls --omit=dev --all --parseable
                  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/../${project}
                  OUTPUT_VARIABLE folders COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]*/node_modules/[^\n]*" folders "${folders}")
  foreach(folder IN LISTS folders)
    string(REGEX REPLACE ".*/node_modules/" "" name "${folder}")
    file(GLOB texts "${folder}/LICEN[CS]E*" "${folder}/licen[cs]e*")
    file(INSTALL ${texts} DESTINATION ${licences}/${name})
  endforeach()
endforeach()

# The Python interpreter's libraries. Package.cmake sets `wheels`.
file(GLOB folders ${wheels}/*.dist-info)
foreach(folder IN LISTS folders)
  string(REGEX REPLACE ".*/([^-]+)-[^/]*$" "\\1" name "${folder}")
  file(GLOB texts "${folder}/licenses/*" "${folder}/LICEN[CS]E*" "${folder}/sboms")
  file(INSTALL ${texts} DESTINATION ${licences}/python/${name})
endforeach()

file(GLOB texts $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/fixrunner/kit/uv-*.dist-info/licenses/*)
file(INSTALL ${texts} DESTINATION ${licences}/uv)
file(GLOB texts $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/fixrunner/rows/pyyaml-*.dist-info/licenses/*)
file(INSTALL ${texts} DESTINATION ${licences}/pyyaml)

foreach(name libabsl-dev libc6 libcli11-dev libprotobuf-dev libsqlitecpp-dev libstdc++6
             nlohmann-json3-dev)
  file(INSTALL /usr/share/doc/${name}/copyright DESTINATION ${licences}/${name} OPTIONAL)
endforeach()
