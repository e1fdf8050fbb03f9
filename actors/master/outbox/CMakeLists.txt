target_sources(drover_plain PRIVATE delivery.cpp message.cpp)
target_sources(drover_actors PRIVATE outbox.cpp)
