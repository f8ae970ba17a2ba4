fixrunner_library(evals . eval_statistics intake runs)
add_subdirectory(statistics)
