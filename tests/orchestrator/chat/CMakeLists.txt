fixrunner_test(chat_test . chat)
