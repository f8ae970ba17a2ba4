foreach(part trees patches sources detection verdict frameworks models engines store executors runs intake service)
  add_subdirectory(${part})
endforeach()

fixrunner_program(fixrunner-orchestrator orchestrator_service)
