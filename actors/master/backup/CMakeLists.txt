target_sources(drover_plain PRIVATE backup.cpp backup_file.cpp bucket_backup.cpp restore.cpp)
