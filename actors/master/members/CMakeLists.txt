target_sources(drover_plain PRIVATE hello_check.cpp reconciler.cpp)
target_sources(drover_actors PRIVATE membership.cpp session.cpp)
