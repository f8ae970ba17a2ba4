# Each folder is one target, so that a wrong dependency fails to link.

add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(project_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers)

include(cmake/Batches.cmake)

# fixrunner_library(NAME FOLDERS DEPENDENCY...): the folders' .cc files, less main.cc.
function(fixrunner_library name folders)
  list(TRANSFORM folders APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC)
  fixrunner_batch(${name} ${sources})
  fixrunner_precompile(${name})
  target_link_libraries(${name} PUBLIC project_options ${ARGN})
endfunction()

# fixrunner_program(NAME DEPENDENCY...): the current folder's main.cc, built into bin/.
function(fixrunner_program name)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE project_options ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  fixrunner_precompile(${name})
endfunction()

# fixrunner_test(NAME FOLDER DEPENDENCY... [LABEL WORD]): the folder's .cc files as one GoogleTest
# program. The tests whose parameter is named WORD get that CTest label.
function(fixrunner_test name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" LABEL "")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE project_options common GTest::gmock GTest::gtest_main
                                        ${arg_UNPARSED_ARGUMENTS})
  # Tests spend their time in the compiler, not in running.
  target_compile_options(${name} PRIVATE -O0)
  fixrunner_precompile(${name} test_headers)
  set(options DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
  if(arg_LABEL)
    gtest_discover_tests(${name} TEST_FILTER "-*/${arg_LABEL}" ${options})
    gtest_discover_tests(${name} TEST_FILTER "*/${arg_LABEL}" ${options} LABELS ${arg_LABEL})
  else()
    gtest_discover_tests(${name} ${options})
  endif()
endfunction()

# fixrunner_embed(TARGET FOLDERS HEADER FUNCTION): defines FUNCTION, which HEADER declares, to give
# the text of each file in the folders that match FOLDERS, by its name.
function(fixrunner_embed target folders header function)
  file(GLOB files CONFIGURE_DEPENDS ${folders}/*.*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    if(DEFINED text_of_${name})
      message(FATAL_ERROR "Two files in ${folders} are named ${name}.")
    endif()
    file(READ ${file} text_of_${name})
    string(APPEND entries "      {\"${name}\", R\"embedded(${text_of_${name}})embedded\"},\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${function}.cc @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
endfunction()
