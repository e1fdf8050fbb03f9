target_sources(drover_tools PRIVATE
  json.cpp message.cpp router.cpp client/client.cpp client/interrupts.cpp routes/access_routes.cpp
  routes/api.cpp routes/artifact_routes.cpp routes/blob_routes.cpp routes/build_routes.cpp
  routes/health_routes.cpp routes/log_stream.cpp routes/paging.cpp routes/ranges.cpp
  routes/spawn_routes.cpp routes/supply_routes.cpp client/link.cpp server/connection.cpp
  server/server.cpp tls.cpp)
