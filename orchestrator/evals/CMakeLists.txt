fixrunner_library(evals . api_suites eval_statistics intake runs)
add_subdirectory(statistics)
