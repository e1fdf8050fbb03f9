find_package(Java 11 REQUIRED COMPONENTS Development)

# The launcher is built for Java 8, so that every JVM can load it, and is embedded in the program.
file(GLOB launcher_sources CONFIGURE_DEPENDS launcher/*.java)
set(launcher ${CMAKE_CURRENT_BINARY_DIR}/launcher)
add_custom_command(OUTPUT ${launcher}_jar.cpp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${launcher}
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -Xlint:all,-options -Werror -d ${launcher}
          ${launcher_sources}
  COMMAND ${Java_JAR_EXECUTABLE} cfm ${launcher}.jar ${CMAKE_CURRENT_SOURCE_DIR}/launcher/MANIFEST.MF
          -C ${launcher} .
  COMMAND ${CMAKE_COMMAND} -DJAR=${launcher}.jar -DOUTPUT=${launcher}_jar.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/launcher/embed.cmake
  DEPENDS ${launcher_sources} launcher/MANIFEST.MF launcher/embed.cmake
  COMMENT "Building the Java launcher"
  VERBATIM)
add_library(drover_launcher STATIC ${launcher}_jar.cpp)
target_link_libraries(drover_plain PRIVATE drover_launcher)

target_sources(drover_plain PRIVATE
  archive_dump.cpp archive_recipe.cpp archives.cpp cached_jar.cpp class_cache.cpp
  class_path_resolver.cpp hints.cpp jar_analysis.cpp jar_cache.cpp jar_store.cpp java_guard.cpp
  java_run.cpp jvm.cpp lanes.cpp launch.cpp launcher_protocol.cpp manifest.cpp prefetcher.cpp
  profile_store.cpp range_set.cpp references.cpp send_window.cpp strand.cpp view.cpp
  zip_archive.cpp zip_index.cpp)
target_sources(drover_actors PRIVATE cache_actor.cpp prefetch_actor.cpp)
