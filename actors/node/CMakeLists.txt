target_sources(drover_plain PRIVATE
  acceptor.cpp bundle.cpp caller.cpp certificates.cpp depot.cpp errand.cpp frame_stream.cpp gate.cpp
  greeting.cpp home.cpp home_format.cpp openssl.cpp sockets.cpp tls.cpp token.cpp worker.cpp)
target_sources(drover_actors PRIVATE
  actor.cpp blocking_call.cpp directory.cpp runtime.cpp scribe.cpp transport.cpp wire_types.cpp)
