target_sources(drover_plain PRIVATE build_queue.cpp ranking.cpp)
target_sources(drover_actors PRIVATE scheduler.cpp)
