target_sources(drover_actors PRIVATE actor.cpp directory.cpp)
