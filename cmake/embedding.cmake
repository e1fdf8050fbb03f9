# Files that the program carries inside itself, so that an agent needs nothing beside it.

find_package(Java 11 REQUIRED COMPONENTS Development)

# Defines `std::string_view drover::FUNCTION()`, which returns the bytes of FILE.
function(embed_file function file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DINPUT=${file} -DOUTPUT=${source} -P ${script}
    DEPENDS ${file} ${script}
    VERBATIM)
  add_library(drover_${function} STATIC ${source})
  target_link_libraries(drover_plain PRIVATE drover_${function})
endfunction()

# The same for a jar, built for Java 8 so that every JVM can load it. FOLDER holds its sources and
# its META-INF. Further arguments go to javac.
function(embed_jar function folder)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.java)
  file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${folder}/META-INF/*)
  set(classes ${CMAKE_CURRENT_BINARY_DIR}/${function})
  add_custom_command(OUTPUT ${classes}.jar
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
    COMMAND ${Java_JAVAC_EXECUTABLE} --release 8 -Xlint:all,-options -Werror ${ARGN} -d ${classes}
            ${sources}
    COMMAND ${Java_JAR_EXECUTABLE} cfm ${classes}.jar ${folder}/META-INF/MANIFEST.MF
            -C ${classes} . -C ${folder} META-INF
    DEPENDS ${sources} ${resources}
    COMMENT "Building ${function}"
    VERBATIM)
  embed_file(${function} ${classes}.jar)
endfunction()
