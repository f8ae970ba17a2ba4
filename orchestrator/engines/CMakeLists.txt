fixrunner_library(engines . ecosystems models patches messages verdict workspaces PkgConfig::re2
                  tomlplusplus::tomlplusplus)
fixrunner_embed(engines prompts orchestrator/engines/prompt_text.h PromptText)
fixrunner_embed(engines agents orchestrator/engines/agent_recipes.h AgentsText)
