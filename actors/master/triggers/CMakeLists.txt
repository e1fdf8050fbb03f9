target_sources(drover_plain PRIVATE clone.cpp git.cpp preparation.cpp selection.cpp survey.cpp)
target_sources(drover_actors PRIVATE repositories.cpp timetable.cpp watcher.cpp)
