fixrunner_library(cli_image_cache cache api_client)
fixrunner_library(cli_harbor . cli_commands ecosystems tomlplusplus::tomlplusplus PkgConfig::re2)
fixrunner_embed(cli_harbor verifier cli/harbor/verifier_text.h VerifierText)
target_compile_definitions(cli_harbor PRIVATE FIXRUNNER_VERSION="${PROJECT_VERSION}")
