fixrunner_library(cli_mcp . cli_commands)
target_compile_definitions(cli_mcp PRIVATE FIXRUNNER_VERSION="${PROJECT_VERSION}")
