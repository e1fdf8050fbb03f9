embed_jar(launcher_jar launcher)

target_sources(drover_plain PRIVATE
  archive_dump.cpp archive_recipe.cpp archive_store.cpp archives.cpp class_log.cpp java_guard.cpp
  java_run.cpp jvm.cpp jvm_options.cpp launch.cpp launcher_protocol.cpp view.cpp)
