fixrunner_library(http_client . common CURL::libcurl)
