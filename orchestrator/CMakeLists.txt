foreach(part trees patches sources detection)
  add_subdirectory(${part})
endforeach()
