target_sources(drover_plain PRIVATE conclusion.cpp verification.cpp)
target_sources(drover_actors PRIVATE attempt.cpp build.cpp janitor.cpp)
