target_sources(drover_plain PRIVATE conclusion.cpp)
target_sources(drover_actors PRIVATE build.cpp janitor.cpp)
