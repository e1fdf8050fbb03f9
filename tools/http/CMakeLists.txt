target_sources(drover_tools PRIVATE
  access_routes.cpp api.cpp artifact_routes.cpp blob_routes.cpp build_routes.cpp channel.cpp
  client.cpp connection.cpp health_routes.cpp interrupts.cpp json.cpp log_stream.cpp message.cpp
  paging.cpp ranges.cpp router.cpp server.cpp socket.cpp spawn_routes.cpp supply_routes.cpp
  wire.cpp)
