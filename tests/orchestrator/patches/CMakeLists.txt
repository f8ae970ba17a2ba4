fixrunner_test(patches_test . patches rapidcheck)
