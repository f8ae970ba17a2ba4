fixrunner_library(swebench . api_rules common ecosystems messages patches PkgConfig::re2)
fixrunner_embed(swebench data orchestrator/swebench/facts.h SwebenchText)
