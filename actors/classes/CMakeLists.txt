target_sources(drover_plain PRIVATE
  class_path_resolver.cpp class_path_rules.cpp jar_store.cpp java_guard.cpp manifest.cpp
  zip_archive.cpp zip_index.cpp)
