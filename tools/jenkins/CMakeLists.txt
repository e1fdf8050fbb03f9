target_sources(drover_tools PRIVATE
  artifacts.cpp builds.cpp computers.cpp console.cpp exported.cpp form.cpp history.cpp model.cpp
  parameters.cpp pipeline.cpp pipeline_routes.cpp python.cpp routes.cpp test_report.cpp tree.cpp
  writer.cpp)
