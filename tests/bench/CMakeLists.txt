add_executable(fork_timer EXCLUDE_FROM_ALL fork_timer.cc)
target_link_libraries(fork_timer PRIVATE executors verdict workspaces)

add_custom_target(benchmarks)
add_dependencies(benchmarks fork_timer product)
