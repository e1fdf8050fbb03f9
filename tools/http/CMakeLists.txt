target_sources(drover_tools PRIVATE
  build_json.cpp json.cpp message.cpp router.cpp client/client.cpp client/interrupts.cpp routes/access_routes.cpp
  routes/api.cpp routes/artifact_routes.cpp routes/blob_routes.cpp routes/build_routes.cpp
  routes/health_routes.cpp routes/job_routes.cpp routes/joined_log.cpp routes/log_routes.cpp
  routes/log_search.cpp routes/log_stream.cpp routes/master_routes.cpp
  routes/outbox_routes.cpp routes/pool_routes.cpp
  routes/binding.cpp routes/sign_in_routes.cpp routes/paging.cpp routes/ranges.cpp
  routes/spawn_routes.cpp routes/stage_choice.cpp routes/supply_routes.cpp routes/test_routes.cpp
  routes/webhook_routes.cpp client/link.cpp server/connection.cpp
  server/server.cpp tls.cpp)

# Asio 1.74 finds standard coroutines by itself only under GCC, and clang-tidy needs them too.
set_source_files_properties(server/connection.cpp TARGET_DIRECTORY drover_tools PROPERTIES
  COMPILE_DEFINITIONS "BOOST_ASIO_HAS_CO_AWAIT;BOOST_ASIO_HAS_STD_COROUTINE")
