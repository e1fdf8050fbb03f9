target_sources(drover_plain PRIVATE download.cpp mirror_index.cpp)
target_sources(drover_actors PRIVATE mirror.cpp mirrors.cpp)
