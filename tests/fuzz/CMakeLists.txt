# One program for all targets. It is built only under ASan, by tools/dev/fuzz.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer EXCLUDE_FROM_ALL ${targets})
target_link_libraries(fuzzer PRIVATE drover_tools)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
