target_sources(drover_plain PRIVATE
  build_queue.cpp master_home.cpp roster.cpp
  state/agent_table.cpp state/audit_table.cpp
  state/build_table.cpp state/database.cpp state/job_table.cpp
  state/agent_table.cpp state/build_table.cpp state/database.cpp state/host_table.cpp
  state/job_table.cpp
  state/life_cycle.cpp state/retention.cpp state/schema.cpp state/sql.cpp state/token_table.cpp)
target_sources(drover_plain PRIVATE state/secret_table.cpp state/trigger_table.cpp)
target_sources(drover_actors PRIVATE
  build.cpp farm.cpp farm_access.cpp farm_logs.cpp
  janitor.cpp master.cpp master_node.cpp scheduler.cpp session.cpp store.cpp
  timetable.cpp)
add_subdirectory(spawn)
add_subdirectory(backup)
