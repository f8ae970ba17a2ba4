fixrunner_test(sources_test . sources patches)
target_compile_definitions(sources_test PRIVATE SHIPPED_FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
