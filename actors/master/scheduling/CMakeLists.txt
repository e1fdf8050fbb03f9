target_sources(drover_plain PRIVATE build_queue.cpp executors.cpp lines.cpp locks.cpp ranking.cpp)
target_sources(drover_actors PRIVATE scheduler.cpp)
