target_sources(drover_plain PRIVATE
  agent_table.cpp attempt_table.cpp audit_table.cpp build_list.cpp build_table.cpp changes.cpp database.cpp
  dependents.cpp host_table.cpp job_table.cpp launch.cpp life_cycle.cpp mirror_table.cpp outbox_table.cpp
  queries.cpp reservation_table.cpp restoration.cpp retention.cpp schema.cpp secret_table.cpp findings.cpp
  source_table.cpp sql.cpp tail_table.cpp token_table.cpp tool_table.cpp trigger_table.cpp
  pool_table.cpp team_rules.cpp version_table.cpp shared/postgres.cpp shared/rows.cpp
  shared/shared_store.cpp)
target_sources(drover_actors PRIVATE store_actor.cpp)
set_source_files_properties(shared/postgres.cpp TARGET_DIRECTORY drover_plain
  PROPERTIES COMPILE_OPTIONS "-isystem;${LIBPQ_HEADERS}")
