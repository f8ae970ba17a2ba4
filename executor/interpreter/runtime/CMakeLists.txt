# Builds the worker and both interpreters into share/fixrunner/interpreters, which can be moved.
find_program(NPM npm REQUIRED)
find_program(NODE node REQUIRED)
find_program(PIP pip3 REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(packages ${here}/node_modules/.package-lock.json)
set(wheels ${CMAKE_CURRENT_BINARY_DIR}/wheels)
set(out ${PROJECT_BINARY_DIR}/share/fixrunner/interpreters)

add_custom_command(
  OUTPUT ${packages}
  COMMAND ${NPM} ci --loglevel error
  DEPENDS package-lock.json
  WORKING_DIRECTORY ${here}
  COMMENT "Installing the interpreters' packages")

add_custom_command(
  OUTPUT ${wheels}.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${wheels}
  COMMAND ${CMAKE_COMMAND} -E env PIP_ROOT_USER_ACTION=ignore
          ${PIP} install --quiet --disable-pip-version-check --no-deps --no-compile
          --only-binary :all: --platform pyemscripten_2026_0_wasm32 --platform manylinux2014_x86_64
          --python-version 3.14 --ignore-requires-python --target ${wheels}
          --requirement ${here}/requirements.txt
  COMMAND ${CMAKE_COMMAND} -E touch ${wheels}.stamp
  DEPENDS requirements.txt
  COMMENT "Fetching the Python interpreter's libraries")

# assemble(PART PRODUCT ARGUMENTS SOURCE_PATTERN...): runs assemble/PART.mjs.
function(assemble part product arguments)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_custom_command(
    OUTPUT ${out}/${product}
    COMMAND ${NODE} --stack-size=6000 assemble/${part}.mjs ${arguments}
    DEPENDS ${packages} ${wheels}.stamp assemble/${part}.mjs ${sources}
    WORKING_DIRECTORY ${here}
    COMMENT "Building the interpreters: ${part}")
endfunction()

assemble(worker worker.mjs ${out} worker/*.mjs assemble/*.mjs)
assemble(javascript javascript/contents.json ${out}/javascript guest/javascript/*.mjs)
assemble(python python/contents.json "${wheels};${out}/python" guest/python/*.py assemble/*.mjs
         worker/python_*.mjs worker/files.mjs worker/guest_memory.mjs worker/image.mjs)
add_custom_target(interpreters ALL DEPENDS ${out}/worker.mjs ${out}/javascript/contents.json
                                           ${out}/python/contents.json)
