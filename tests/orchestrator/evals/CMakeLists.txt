fixrunner_test(evals_test . evals)
