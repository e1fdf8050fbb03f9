target_sources(drover_plain PRIVATE
  class_cache.cpp mirror_requests.cpp tool_folder.cpp tool_folders.cpp tool_run.cpp)
target_sources(drover_actors PRIVATE cache_actor.cpp)
