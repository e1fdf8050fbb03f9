target_sources(drover_plain PRIVATE
  class_path_resolver.cpp manifest.cpp zip_archive.cpp zip_index.cpp)
