target_sources(drover_plain PRIVATE
  disk.cpp folder_sync.cpp link_gauge.cpp log_files.cpp log_inbox.cpp log_index.cpp log_reader.cpp
  log_store.cpp masker.cpp spellings.cpp quota.cpp shipper_state.cpp spool_reader.cpp spool_writer.cpp time_marks.cpp
  writer_state.cpp)
target_sources(drover_actors PRIVATE log_shipper.cpp log_writer.cpp)
