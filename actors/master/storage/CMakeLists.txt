target_sources(drover_plain PRIVATE
  aws_settings.cpp blob_copies.cpp bucket.cpp bucket_move.cpp label.cpp storage.cpp
  stream_objects.cpp)
target_sources(drover_actors PRIVATE storage_actor.cpp)
