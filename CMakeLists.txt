cmake_minimum_required(VERSION 3.25)
project(drover VERSION 0.2.0 DESCRIPTION "A build farm runtime" LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/units.cmake)
include(cmake/libraries.cmake)
include(cmake/embedding.cmake)
if(DROVER_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

# Each folder adds its sources to one of three libraries.
add_library(drover_plain STATIC)   # the logic
add_library(drover_actors STATIC)  # the thin CAF shells around it
add_library(drover_tools STATIC)   # HTTP, the commands and the console

target_include_directories(drover_plain PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(drover_plain PUBLIC drover_plain_libraries)
target_link_libraries(drover_actors PUBLIC drover_plain drover_caf)
target_link_libraries(drover_tools PUBLIC drover_actors)

# GCC instantiates a precompiled header's templates again in every file, so it pays only here.
target_precompile_headers(drover_actors PRIVATE <caf/all.hpp> <nlohmann/json.hpp>)

foreach(folder messages config actors/platform actors/node actors/streams
        actors/blobs actors/jars actors/jvm actors/prefetch actors/admin actors/master actors/agent
        tools)
  add_subdirectory(${folder})
endforeach()
foreach(library drover_plain drover_actors drover_tools)
  compile_by_folder(${library})
endforeach()

add_subdirectory(packaging)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
