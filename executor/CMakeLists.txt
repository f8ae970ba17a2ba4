foreach(folder backend proxy machine files storage launcher process toolchains images interpreter
               service)
  add_subdirectory(${folder})
endforeach()

fixrunner_library(executor . api_json)
foreach(runner local tensorlake)
  add_subdirectory(${runner})
  target_link_libraries(executor PUBLIC executor_${runner})
endforeach()

fixrunner_program(fixrunner-executor executor_service)
add_dependencies(fixrunner-executor fixrunner-launcher kit)
