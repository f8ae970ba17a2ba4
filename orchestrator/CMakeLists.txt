foreach(part trees patches sources ecosystems verdict models store executors workspaces
             engines chat swebench runs intake evals setup service)
  add_subdirectory(${part})
endforeach()

fixrunner_program(fixrunner-orchestrator orchestrator_service)
