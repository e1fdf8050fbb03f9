target_sources(drover_plain PRIVATE order.cpp remote_home.cpp remote_shell.cpp ssh_client.cpp)
target_sources(drover_actors PRIVATE fleet.cpp spawner.cpp tender.cpp)
