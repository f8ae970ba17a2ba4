fixrunner_library(cli_evals . api_suites cli_commands cli_harbor pugixml::pugixml PkgConfig::re2)
add_subdirectory(rows)
add_dependencies(cli_evals row_reader)
