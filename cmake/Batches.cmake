# Most of a file's time in the compiler goes to the libraries' headers and their templates. So those
# headers are compiled once, and a folder's files in batches. The names in a folder's anonymous
# namespaces must therefore differ.

option(FIXRUNNER_BATCH "Use precompiled headers, and compile files in batches." ON)
set(FIXRUNNER_EDITED "" CACHE STRING "Files to compile alone, since they are being worked on.")
set(batch_size 8)

# Every file needs the same options as the precompiled headers.
add_compile_options(-pthread)
# So that the static helpers take only what they use of a batch of files.
add_compile_options(-ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND FIXRUNNER_BATCH)
  # g++ takes each file of a batch for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()

# precompiled_headers(NAME HEADER...): a target whose headers others reuse.
function(precompiled_headers name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  if(FIXRUNNER_BATCH)
    target_precompile_headers(${name} PRIVATE ${ARGN})
  endif()
endfunction()

set(library_headers
    <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map> <optional> <set>
    <thread> <absl/status/statusor.h> <absl/strings/str_cat.h> <absl/strings/str_join.h>
    <absl/strings/str_split.h> <absl/time/time.h> <google/protobuf/map_field_inl.h>
    <google/protobuf/timestamp.pb.h> <re2/re2.h>)
precompiled_headers(product_headers ${library_headers})

# fixrunner_precompile(TARGET [HEADERS]): HEADERS must have been compiled at the same -O level.
function(fixrunner_precompile target)
  list(APPEND ARGN product_headers)
  list(GET ARGN 0 headers)
  if(FIXRUNNER_BATCH)
    target_precompile_headers(${target} REUSE_FROM ${headers})
  endif()
endfunction()

# fixrunner_batch(TARGET SOURCE...). CMake's own unity files hold absolute paths, which would keep
# checkouts from sharing the compiler's cache.
function(fixrunner_batch target)
  set(index 0)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(NORMAL_PATH path)
    math(EXPR batch "${index} / ${batch_size}")
    math(EXPR index "${index} + 1")
    if(NOT FIXRUNNER_BATCH OR path IN_LIST FIXRUNNER_EDITED)
      target_sources(${target} PRIVATE ${source})
    else()
      string(APPEND text_${batch} "#include \"${path}\"\n")
      list(APPEND batches ${batch})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES batches)
  foreach(batch IN LISTS batches)
    file(CONFIGURE OUTPUT ${target}_${batch}.cc CONTENT "${text_${batch}}")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_${batch}.cc)
  endforeach()
endfunction()
