target_sources(drover_plain PRIVATE address.cpp agent_settings.cpp
  class_path_rules.cpp definition.cpp document.cpp document_file.cpp
  text_file.cpp tree_builder.cpp yaml_document.cpp
  job_file.cpp job_schema.cpp json_document.cpp labels.cpp rules.cpp step_schema.cpp units.cpp
  wording.cpp)
target_link_libraries(drover_plain PRIVATE ${YAML_LIBRARY})
target_sources(drover_plain PRIVATE cron.cpp name_hash.cpp schedule.cpp)
