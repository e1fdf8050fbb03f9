target_sources(drover_plain PRIVATE
  ascii_path.cpp class_path_resolver.cpp manifest.cpp zip_archive.cpp zip_index.cpp)
