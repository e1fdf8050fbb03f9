target_sources(drover_plain PRIVATE doctor.cpp examination.cpp metrics.cpp)
target_sources(drover_actors PRIVATE inspector.cpp)
