add_executable(grade_logs grade_logs.cc)
target_link_libraries(grade_logs PRIVATE project_options swebench)
