fixrunner_library(engines . ecosystems models patches messages verdict workspaces PkgConfig::re2)
fixrunner_embed(engines prompts orchestrator/engines/prompt_text.h PromptText)
