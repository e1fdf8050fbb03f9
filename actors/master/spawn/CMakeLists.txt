target_sources(drover_plain PRIVATE remote_home.cpp remote_shell.cpp ssh_client.cpp)
target_sources(drover_actors PRIVATE host_visit.cpp spawn.cpp spawner.cpp)
