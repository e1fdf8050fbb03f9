target_sources(drover_plain PRIVATE
  capture.cpp cipher.cpp compression.cpp diagnostics.cpp file.cpp hash.cpp meters.cpp
  pipe_watcher.cpp pool.cpp printable.cpp process.cpp stop_signal.cpp trees.cpp xml.cpp)
