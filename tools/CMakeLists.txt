target_sources(drover_tools PRIVATE
  cli/cells.cpp cli/command.cpp cli/homes.cpp cli/input.cpp cli/login.cpp commands/login_commands.cpp cli/output.cpp
  cli/parser.cpp cli/remote.cpp commands/access_commands.cpp commands/actor_commands.cpp
  commands/agent_command.cpp commands/artifacts_command.cpp commands/backup_commands.cpp
  commands/build_commands.cpp commands/build_summary.cpp
  commands/cache_command.cpp commands/command_table.cpp
  commands/diagnosis_commands.cpp commands/log_parts.cpp commands/version_commands.cpp
  commands/doctor_command.cpp commands/embedded_farm.cpp commands/enrolment.cpp
  commands/farm_commands.cpp commands/member_commands.cpp
  commands/follower.cpp commands/init_command.cpp commands/installed_tools.cpp commands/job_file_commands.cpp
  commands/local_job.cpp commands/master_command.cpp commands/named_by_jobs.cpp
  commands/operands.cpp commands/plan_command.cpp commands/run_command.cpp
  commands/master_address.cpp commands/master_roles.cpp commands/standby_commands.cpp
  commands/outbox_commands.cpp commands/pool_commands.cpp commands/secret_commands.cpp
  commands/served_master.cpp commands/settings.cpp commands/spawn_command.cpp
  commands/stage_commands.cpp commands/stage_watch.cpp
  commands/stamped_lines.cpp commands/supply_commands.cpp commands/upload.cpp console/completion.cpp
  console/console.cpp console/history.cpp console/prompt.cpp console/watch.cpp console/words.cpp
  top/feeds.cpp top/gauges.cpp top/line.cpp top/log_tail.cpp top/model.cpp top/pane.cpp
  top/screen.cpp top/terminal.cpp top/top.cpp)
find_library(NCURSES_LIBRARY ncursesw REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
target_link_libraries(drover_tools PRIVATE ${EDIT_LIBRARY} ${NCURSES_LIBRARY} ${RE2_LIBRARY})

add_subdirectory(commands/completion)
add_subdirectory(http)
add_subdirectory(import)
add_subdirectory(jenkins)
add_subdirectory(web)

add_executable(drover commands/main.cpp)
# The loader looks for each symbol in this order, and these have most. It shortens every command.
target_link_libraries(drover PRIVATE -lstdc++ ${CAF_CORE_LIBRARY} ${CAF_IO_LIBRARY} drover_tools)
add_dependencies(drover drover-keeper)

add_library(slow_sync MODULE dev/benchmarks/slow_sync.cpp)
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(swarm dev/benchmarks/swarm.cpp)
target_link_libraries(swarm PRIVATE drover_tools)
