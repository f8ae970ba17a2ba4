add_subdirectory(proxy)
add_subdirectory(machine)
