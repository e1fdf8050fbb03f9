file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(drover_plain PRIVATE ${sources})
target_link_libraries(drover_plain PRIVATE ${LIBYAML_LIBRARY})
