fixrunner_test(trees_test . trees)
