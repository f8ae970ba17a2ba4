# Puts the reader of Parquet files and task folders in share/fixrunner/rows, which can be moved.
# These wheels work in every later Python too.
find_program(PIP pip3 REQUIRED)
set(rows ${PROJECT_BINARY_DIR}/share/fixrunner/rows)

add_custom_command(
  OUTPUT ${rows}/yaml/__init__.py
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${rows}
  COMMAND ${CMAKE_COMMAND} -E env PIP_ROOT_USER_ACTION=ignore
          ${PIP} install --quiet --disable-pip-version-check --no-deps --no-compile
          --python-version 3.11 --only-binary :all: --target ${rows}
          --requirement ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt
  DEPENDS requirements.txt
  COMMENT "Fetching the readers of Parquet and YAML")
add_custom_command(
  OUTPUT ${rows}/read_rows.py
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/read_rows.py ${rows}
  DEPENDS read_rows.py ${rows}/yaml/__init__.py)
add_custom_target(row_reader ALL DEPENDS ${rows}/read_rows.py)
