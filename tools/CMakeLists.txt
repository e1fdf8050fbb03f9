file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tools/(dev/benchmarks/[^/]+|commands/main\\.cpp)$")
target_sources(drover_tools PRIVATE ${sources})
find_library(NCURSES_LIBRARY ncursesw REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
target_link_libraries(drover_tools PRIVATE ${EDIT_LIBRARY} ${NCURSES_LIBRARY} ${RE2_LIBRARY})

# Asio 1.74 finds standard coroutines by itself only under GCC, and clang-tidy needs them too.
target_compile_definitions(drover_tools PRIVATE BOOST_ASIO_HAS_CO_AWAIT BOOST_ASIO_HAS_STD_COROUTINE)

add_subdirectory(commands/completion)
add_subdirectory(web)

add_executable(drover commands/main.cpp)
# The loader looks for each symbol in this order, and these have most. It shortens every command.
target_link_libraries(drover PRIVATE -lstdc++ ${CAF_CORE_LIBRARY} ${CAF_IO_LIBRARY} drover_tools)
add_dependencies(drover drover-keeper)

add_library(slow_sync MODULE dev/benchmarks/slow_sync.cpp)
target_compile_options(slow_sync PRIVATE -fno-sanitize=all)  # Other programs load it too.
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(swarm dev/benchmarks/swarm.cpp)
target_link_libraries(swarm PRIVATE drover_tools)
