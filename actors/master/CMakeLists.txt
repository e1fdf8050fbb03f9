target_sources(drover_plain PRIVATE context.cpp master_home.cpp)
target_sources(drover_actors PRIVATE
  farm.cpp farm_access.cpp farm_builds.cpp farm_logs.cpp
  master.cpp master_node.cpp supplies.cpp triggers/timetable.cpp)
foreach(folder backup builds graph members mirrors scheduling spawn store)
  add_subdirectory(${folder})
endforeach()
