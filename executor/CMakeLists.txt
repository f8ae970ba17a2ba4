add_subdirectory(backend)
add_subdirectory(proxy)
add_subdirectory(machine)
add_subdirectory(local)
add_subdirectory(service)

fixrunner_library(executor . executor_local)
fixrunner_program(fixrunner-executor executor executor_service)
add_dependencies(fixrunner-executor fixrunner-launcher)
