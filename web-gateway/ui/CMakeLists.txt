# Builds the web UI, and the JSON form of the OpenAPI document, into share/fixrunner/ui.
find_program(NPM npm REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(packages ${here}/node_modules/.package-lock.json)
set(site ${PROJECT_BINARY_DIR}/share/fixrunner/ui)

add_custom_command(
  OUTPUT ${packages}
  COMMAND ${NPM} ci --include=dev --loglevel error
  DEPENDS package-lock.json
  WORKING_DIRECTORY ${here}
  COMMENT "Installing the web UI's packages")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(
  OUTPUT ${site}/index.html
  COMMAND ${NPM} run --silent build -- --outDir ${site} --emptyOutDir --logLevel warn
  DEPENDS ${packages} ${sources} index.html tsconfig.json vite.config.ts ../openapi.yaml
  WORKING_DIRECTORY ${here}
  COMMENT "Building the web UI")
add_custom_target(ui ALL DEPENDS ${site}/index.html)

add_test(NAME ui_unit_tests COMMAND ${NPM} test --silent WORKING_DIRECTORY ${here})
