target_sources(drover_actors PRIVATE inspector.cpp)
