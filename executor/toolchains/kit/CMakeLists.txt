# Puts uv and the conda client in share/fixrunner/kit, which can be moved.
find_program(PIP pip3 REQUIRED)
set(kit ${PROJECT_BINARY_DIR}/share/fixrunner/kit)

add_custom_command(
  OUTPUT ${kit}/bin/uv
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${kit}
  COMMAND ${CMAKE_COMMAND} -E env PIP_ROOT_USER_ACTION=ignore
          ${PIP} install --quiet --disable-pip-version-check --no-deps --no-compile
          --only-binary :all: --target ${kit} --requirement ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt
  DEPENDS requirements.txt
  COMMENT "Fetching uv and the conda client")
add_custom_command(
  OUTPUT ${kit}/conda_client.py
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/conda_client.py ${kit}
  DEPENDS conda_client.py ${kit}/bin/uv)
add_custom_target(kit ALL DEPENDS ${kit}/conda_client.py)
