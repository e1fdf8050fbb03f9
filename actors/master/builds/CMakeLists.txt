target_sources(drover_plain PRIVATE conclusion.cpp tails.cpp verification.cpp)
target_sources(drover_actors PRIVATE attempt.cpp build.cpp janitor.cpp)
