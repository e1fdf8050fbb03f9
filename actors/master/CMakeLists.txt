target_sources(drover_plain PRIVATE
  build_queue.cpp conclusion.cpp hello_check.cpp master_home.cpp roster.cpp)
target_sources(drover_actors PRIVATE
  build.cpp farm.cpp farm_access.cpp farm_logs.cpp janitor.cpp master.cpp master_node.cpp
  scheduler.cpp session.cpp store.cpp supplies.cpp timetable.cpp)
add_subdirectory(backup)
add_subdirectory(mirrors)
add_subdirectory(spawn)
add_subdirectory(state)
