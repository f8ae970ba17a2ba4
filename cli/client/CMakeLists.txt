fixrunner_library(cli_client . messages common)
target_link_libraries(cli_client PRIVATE rpc)
