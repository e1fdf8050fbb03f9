# A project of its own, which tools/dev/fuzz builds with Clang. The main build doesn't include it.
cmake_minimum_required(VERSION 3.25)
project(drover_fuzz LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/libraries.cmake)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all
  -fsanitize=fuzzer,address,undefined)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(parsers
  actors/streams/artifacts/archive actors/streams/artifacts/format
  actors/blobs/blob_store actors/blobs/cached_blob actors/blobs/range_set actors/blobs/tool_listing
  actors/jars/manifest actors/jars/zip_index actors/jvm/class_log actors/jvm/launcher_protocol
  actors/prefetch/jvm/profile_store actors/prefetch/jvm/references actors/prefetch/maven/pom
  actors/prefetch/profile_folder
  actors/streams/disk actors/streams/writer/log_index actors/streams/spool/spool_reader actors/streams/time_marks
  actors/master/backup/backup_file actors/node/errands/bundle
  actors/platform/diagnostics actors/platform/printable actors/platform/trees
  actors/platform/compression actors/platform/file actors/platform/hash actors/platform/process
  actors/streams/reports/xml messages/ids messages/job messages/revision messages/team messages/version)
list(TRANSFORM parsers REPLACE ".+" "${root}/\\0.cpp")
file(GLOB_RECURSE whole_folders CONFIGURE_DEPENDS ${root}/config/*.cpp ${root}/tools/import/*.cpp)
list(FILTER whole_folders EXCLUDE REGEX "/command\\.cpp$")
add_library(parsers STATIC ${parsers} ${whole_folders})
target_include_directories(parsers PUBLIC ${root})
target_compile_definitions(parsers PRIVATE DROVER_VERSION="0")
target_link_libraries(parsers PUBLIC drover_plain_libraries ${LIBYAML_LIBRARY} re2)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${targets})
target_link_libraries(fuzzer PRIVATE parsers)
