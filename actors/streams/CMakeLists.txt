target_sources(drover_plain PRIVATE
  disk.cpp time_marks.cpp artifacts/archive.cpp artifacts/finder.cpp artifacts/folder_beneath.cpp
  artifacts/format.cpp artifacts/packer.cpp logs/masker.cpp logs/spellings.cpp reports/case_text.cpp
  reports/collector.cpp reports/cursors.cpp reports/format.cpp reports/history.cpp reports/junit.cpp
  reports/report.cpp reports/report_writer.cpp shipper/link_gauge.cpp shipper/shipper_state.cpp
  spool/spool_reader.cpp spool/spool_writer.cpp writer/barrier.cpp writer/folder_sync.cpp
  writer/log_files.cpp writer/log_inbox.cpp writer/log_index.cpp writer/log_reader.cpp
  writer/log_store.cpp writer/quota.cpp writer/writer_state.cpp)
target_sources(drover_actors PRIVATE shipper/shipper.cpp writer/writer.cpp)
