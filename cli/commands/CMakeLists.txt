fixrunner_library(cli_commands . api_sides cli_folder cli_image_cache cli_services cli_view)
