fixrunner_library(chat . models api_chat workspaces)
fixrunner_embed(chat prompts orchestrator/chat/chat_text.h ChatText)
target_link_libraries(chat PRIVATE Poco::Foundation)
