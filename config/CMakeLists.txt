target_sources(drover_plain PRIVATE
  address.cpp agent_settings.cpp class_path_rules.cpp container_schema.cpp cron.cpp definition.cpp document.cpp
  document_file.cpp git_url.cpp glob.cpp job_export.cpp job_file.cpp job_schema.cpp job_warnings.cpp
  image_reference.cpp json_document.cpp labels.cpp name_hash.cpp repository_file.cpp rules.cpp
  schedule.cpp services.cpp sign_in_settings.cpp source_schema.cpp spawn_order.cpp stages/condition.cpp stages/graph.cpp stages/graph_check.cpp
  stages/stage_schema.cpp step_schema.cpp value_shapes.cpp work_schema.cpp
  text_file.cpp tree_builder.cpp units.cpp wording.cpp
  yaml_document.cpp yaml_faults.cpp)
target_link_libraries(drover_plain PRIVATE ${LIBYAML_LIBRARY})
