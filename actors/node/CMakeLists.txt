target_sources(drover_plain PRIVATE
  home.cpp home_format.cpp worker.cpp workspace_name.cpp errands/bundle.cpp errands/errand.cpp
  errands/errand_server.cpp tls/acceptor.cpp tls/caller.cpp tls/certificates.cpp tls/greeting.cpp
  tls/openssl.cpp tls/sockets.cpp tls/tls.cpp tls/token.cpp transport/frame_stream.cpp
  transport/gate.cpp)
target_sources(drover_actors PRIVATE
  actor.cpp blocking_call.cpp directory.cpp runtime.cpp transport/scribe.cpp transport/transport.cpp
  transport/wire_types.cpp)
