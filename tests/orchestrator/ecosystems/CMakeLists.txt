fixrunner_test(ecosystems_test . ecosystems)
