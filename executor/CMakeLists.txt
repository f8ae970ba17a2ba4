add_subdirectory(proxy)
