foreach(part trees patches sources detection verdict frameworks models store executors workspaces
             engines chat runs intake evals service)
  add_subdirectory(${part})
endforeach()

fixrunner_program(fixrunner-orchestrator orchestrator_service)
