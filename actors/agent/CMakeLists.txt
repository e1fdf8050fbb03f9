target_sources(drover_plain PRIVATE
  agent_home.cpp build_folder.cpp plan.cpp secrets.cpp shared_workspace.cpp supply_folder.cpp
  sweeper.cpp workspaces.cpp keeper/checkout.cpp keeper/collection.cpp keeper/inputs.cpp
  keeper/isolation/container.cpp keeper/isolation/container_start.cpp
  keeper/isolation/namespaces.cpp keeper/isolation/podman.cpp keeper/isolation/sandbox.cpp
  keeper/isolation/sandbox_layout.cpp keeper/keeper.cpp keeper/loop.cpp keeper/output.cpp
  keeper/processes.cpp keeper/reserve.cpp keeper/stage_outputs.cpp keeper/steps.cpp
  keeper/supplies.cpp runner/keepers.cpp uplink/master_contact.cpp uplink/programs.cpp)
target_sources(drover_actors PRIVATE agent.cpp agent_node.cpp runner/runner.cpp uplink/uplink.cpp)
add_subdirectory(cache)
add_subdirectory(maven)

add_executable(drover-keeper keeper/main.cpp)
if(DROVER_SANITIZE)
  target_link_libraries(drover-keeper PRIVATE drover_plain)
else()
  # Every build waits for the keeper to load its shared libraries. So it drops the functions that it
  # never calls, and gets only the libraries that the rest need.
  target_compile_options(drover_plain PRIVATE -ffunction-sections -fdata-sections)
  target_include_directories(drover-keeper PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_options(drover-keeper PRIVATE -fuse-ld=bfd -Wl,--gc-sections)
  target_link_libraries(drover-keeper PRIVATE $<TARGET_FILE:drover_plain> drover_gradle_init_script
    drover_launcher_jar drover_maven_extension_jar drover_maven_starter_jar Boost::filesystem
    EXPAT::EXPAT OpenSSL::Crypto fmt::fmt)
  add_dependencies(drover-keeper drover_plain)
endif()

# The script of a git step becomes a string literal.
file(GLOB parts CONFIGURE_DEPENDS keeper/git/*.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
file(READ keeper/git/checkout.sh script)
foreach(part ${parts})
  get_filename_component(name ${part} NAME)
  file(READ ${part} text)
  string(REPLACE "\n. ./${name}\n" "\n${text}" script "${script}")
endforeach()
file(CONFIGURE OUTPUT checkout.sh.inc CONTENT "R\"script(@script@)script\"" @ONLY)
set_source_files_properties(keeper/checkout.cpp TARGET_DIRECTORY drover_plain
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
