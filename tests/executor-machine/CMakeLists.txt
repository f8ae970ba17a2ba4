fixrunner_test(executor_machine_test . executor_machine)
