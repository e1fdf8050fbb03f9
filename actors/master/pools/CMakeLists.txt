target_sources(drover_plain PRIVATE hook.cpp sizing.cpp)
target_sources(drover_actors PRIVATE pool.cpp pools.cpp supervisor.cpp)
