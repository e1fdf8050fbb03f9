target_sources(drover_tools PRIVATE
  cli/access_commands.cpp cli/actor_commands.cpp cli/agent_command.cpp cli/artifacts_command.cpp
  cli/backup_commands.cpp cli/build_commands.cpp cli/cache_command.cpp cli/cells.cpp cli/command.cpp
  cli/command_table.cpp cli/doctor_command.cpp cli/embedded_farm.cpp cli/farm_commands.cpp
  cli/follower.cpp cli/homes.cpp cli/input.cpp cli/installed_tools.cpp cli/job_file_commands.cpp
  cli/local_job.cpp cli/named_by_jobs.cpp
  cli/login.cpp cli/master_command.cpp cli/operands.cpp cli/output.cpp cli/parser.cpp cli/remote.cpp
  cli/run_command.cpp cli/secret_commands.cpp cli/served_master.cpp cli/settings.cpp
  cli/spawn_command.cpp cli/stamped_lines.cpp cli/supply_commands.cpp cli/upload.cpp

  console/completion.cpp console/console.cpp console/history.cpp console/prompt.cpp
  console/watch.cpp console/words.cpp

  top/feeds.cpp top/gauges.cpp top/line.cpp top/log_tail.cpp top/model.cpp top/pane.cpp
  top/screen.cpp top/terminal.cpp top/top.cpp)

find_library(NCURSES_LIBRARY ncursesw REQUIRED)
target_link_libraries(drover_tools PRIVATE ${EDIT_LIBRARY} ${NCURSES_LIBRARY})

add_subdirectory(completion)
add_subdirectory(http)
add_subdirectory(jenkins)
add_subdirectory(web)

add_executable(drover cli/main.cpp)
target_link_libraries(drover PRIVATE drover_tools)
add_dependencies(drover drover-keeper)

add_library(slow_sync MODULE benchmarks/slow_sync.cpp)
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The schema for editors becomes a string literal.
set(schema_file ${PROJECT_SOURCE_DIR}/config/job.schema.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema_file})
file(READ ${schema_file} schema)
file(CONFIGURE OUTPUT job.schema.json.inc CONTENT "R\"schema(@schema@)schema\"" @ONLY)
set_source_files_properties(cli/job_file_commands.cpp TARGET_DIRECTORY drover_tools
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
