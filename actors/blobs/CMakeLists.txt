target_sources(drover_plain PRIVATE
  blob_cache.cpp blob_pack.cpp blob_store.cpp cached_blob.cpp lanes.cpp range_set.cpp
  repository_path.cpp send_window.cpp tool_listing.cpp tool_scanner.cpp)
