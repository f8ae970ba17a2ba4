fixrunner_library(gateway_routes . gateway)
