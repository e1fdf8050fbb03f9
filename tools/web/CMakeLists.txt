# The page's files go into the program as they are, so building needs no JavaScript tools.
file(GLOB files CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${files} embed.cmake
  COMMENT "Embedding the web page"
  VERBATIM)
add_library(drover_page STATIC ${embedded})
target_include_directories(drover_page PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(drover_tools PRIVATE drover_page)
