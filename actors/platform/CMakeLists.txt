target_sources(drover_plain PRIVATE
  compression.cpp diagnostics.cpp file.cpp hash.cpp pool.cpp process.cpp watcher.cpp)
target_sources(drover_plain PRIVATE cipher.cpp meters.cpp printable.cpp)
