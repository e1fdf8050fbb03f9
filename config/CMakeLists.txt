target_sources(drover_plain PRIVATE address.cpp)
