target_sources(drover_tools PRIVATE
  console.cpp exported.cpp form.cpp history.cpp model.cpp routes.cpp tree.cpp)
