fixrunner_test(intake_test . intake)
