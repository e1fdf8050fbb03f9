target_sources(drover_plain PRIVATE build_queue.cpp build_queue_pools.cpp build_queue_reasons.cpp
  executors.cpp
  forecast.cpp lines.cpp locks.cpp ranking.cpp reservations.cpp)
target_sources(drover_actors PRIVATE scheduler.cpp)
