target_sources(drover_tools PRIVATE cli/empty.cpp)
