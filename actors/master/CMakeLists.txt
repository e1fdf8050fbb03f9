target_sources(drover_plain PRIVATE context.cpp curl.cpp master_home.cpp sight.cpp)
target_sources(drover_actors PRIVATE
  farm.cpp farm_access.cpp farm_builds.cpp farm_logs.cpp master.cpp master_node.cpp secrets.cpp
  supplies.cpp watches.cpp)
foreach(folder backup builds forges graph members mirrors outbox pools scheduling sign_in spawn standby
        storage store triggers)
  add_subdirectory(${folder})
endforeach()
