target_sources(drover_plain PRIVATE build.cpp build_json.cpp ids.cpp job.cpp revision.cpp
  team.cpp version.cpp)
set_source_files_properties(version.cpp TARGET_DIRECTORY drover_plain PROPERTIES
  COMPILE_DEFINITIONS DROVER_VERSION="${PROJECT_VERSION}")
