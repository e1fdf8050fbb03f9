target_sources(drover_plain PRIVATE
  prefetcher.cpp profile_folder.cpp tool_feed.cpp
  jvm/class_feed.cpp jvm/hints.cpp jvm/jar_analyses.cpp jvm/jar_analysis.cpp jvm/profile_store.cpp
  jvm/references.cpp
  maven/dependency_feed.cpp maven/metadata.cpp maven/pom.cpp maven/pom_hints.cpp
  maven/recorded_sets.cpp)
target_sources(drover_actors PRIVATE prefetch_actor.cpp)
