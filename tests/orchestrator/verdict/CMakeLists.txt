fixrunner_test(verdict_test . verdict)
