target_sources(drover_plain PRIVATE archive.cpp format.cpp)
