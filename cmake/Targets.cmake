# Each folder is one target, so that a wrong dependency fails to link.

add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(project_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers)

# fixrunner_library(NAME FOLDER DEPENDENCY...): the folder's .cc files, less main.cc.
function(fixrunner_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC project_options ${ARGN})
endfunction()

# fixrunner_program(NAME DEPENDENCY...): the current folder's main.cc, built into bin/.
function(fixrunner_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE project_options ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

# fixrunner_test(NAME FOLDER DEPENDENCY...): the folder's .cc files as one GoogleTest program.
function(fixrunner_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE project_options common GTest::gmock GTest::gtest_main ${ARGN})
  # Tests spend their time in the compiler, not in running.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
