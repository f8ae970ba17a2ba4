fixrunner_test(detection_test . detection)
