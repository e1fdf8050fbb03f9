target_sources(drover_plain PRIVATE
  agent_home.cpp build_folder.cpp keeper_control.cpp plan.cpp workspaces.cpp
  keeper/keeper.cpp keeper/output.cpp keeper/processes.cpp)
target_sources(drover_actors PRIVATE agent.cpp agent_node.cpp runner.cpp)
