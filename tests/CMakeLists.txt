# One program for each folder of tests. It is linked with CAF if a file's name ends in
# _actor_test.cpp.

find_package(doctest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)  # Each program is one unit.

# Tests are compiled without optimisation, which takes half the time.
add_library(test_settings INTERFACE)
target_compile_options(test_settings INTERFACE -O0)
target_include_directories(test_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_settings INTERFACE drover_plain_libraries doctest::doctest)

add_library(test_node STATIC support/test_node.cpp)
target_link_libraries(test_node PRIVATE test_settings drover_actors)

add_library(faulty_disk MODULE support/faulty_disk.cpp)
target_compile_options(faulty_disk PRIVATE -fno-sanitize=all)  # Other programs load it too.

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(test_node|faulty_disk)\\.cpp$")
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC test_settings drover_plain)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")

foreach(folder messages config platform node streams blobs prefetch jvm admin master agent
        simulation tools system)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  set(tests ${folder}_tests)
  add_executable(${tests} ${sources})
  target_link_libraries(${tests} PRIVATE test_support ${RAPIDCHECK_LIBRARY})
  add_test(NAME ${folder} COMMAND ${tests})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)

  set(plain_sources ${sources})
  list(FILTER plain_sources EXCLUDE REGEX "_actor_test\\.cpp$")
  if(NOT plain_sources STREQUAL sources)
    target_link_libraries(${tests} PRIVATE test_node drover_actors)
  endif()
  if(folder MATCHES "^(agent|system|tools)$")  # These start the program itself.
    add_dependencies(${tests} drover)
  endif()
  if(folder STREQUAL simulation)  # It runs for longer than it compiles.
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)
  endif()
  if(folder STREQUAL system)
    add_dependencies(${tests} faulty_disk)
  endif()
  if(folder STREQUAL tools)
    target_link_libraries(${tests} PRIVATE drover_tools)
  endif()
endforeach()

# Debian's own Python, because it has Selenium and python-jenkins. The benchmarks lend their farm.
# FOLDER/NAME_test.py is the test FOLDER.NAME.
set(python_path ${PROJECT_SOURCE_DIR}/tools/dev:${CMAKE_CURRENT_SOURCE_DIR}/support)
file(GLOB scripts CONFIGURE_DEPENDS */*_test.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)_test\\.py$" "\\1.\\2" name ${script})
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
  set_property(TEST ${name} PROPERTY ENVIRONMENT DROVER=$<TARGET_FILE:drover>
    PYTHONPATH=${python_path} CONDA_TOOLS=${PROJECT_BINARY_DIR}/conda
    DROVER_TEST_SANITIZERS=${DROVER_SANITIZE})
endforeach()
set_property(TEST clients.npm web.sign_in APPEND PROPERTY ENVIRONMENT
  NODE_PATH=${PROJECT_BINARY_DIR}/npm/node_modules)

if(DROVER_SANITIZE MATCHES address)
  add_subdirectory(fuzz)
endif()
