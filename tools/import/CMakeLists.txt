target_sources(drover_tools PRIVATE
  command.cpp conditions.cpp config_xml.cpp directives.cpp draft.cpp element.cpp groovy/calls.cpp
  groovy/tokens.cpp import.cpp job_directives.cpp jenkinsfile.cpp place.cpp plugins.cpp post.cpp shell.cpp
  stages.cpp steps.cpp steps_around.cpp steps_with_files.cpp values.cpp yaml.cpp)
