target_sources(drover_tools PRIVATE
  computers.cpp console.cpp exported.cpp form.cpp history.cpp model.cpp python.cpp
  routes.cpp tree.cpp)
