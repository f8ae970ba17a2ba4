fixrunner_test(models_test . models)
