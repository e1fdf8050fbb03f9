# A build under Clang's sanitizers, as tools/dev/sanitize makes it. DROVER_SANITIZE lists them.

add_compile_options(-fsanitize=${DROVER_SANITIZE} -fno-sanitize-recover=all -gline-tables-only
  -D_GLIBCXX_ASSERTIONS)
add_compile_options(-U_FORTIFY_SOURCE)  # Its checked calls would go round the sanitizers' own.
add_compile_options(-w)  # The ordinary build checks the warnings, and Clang's differ.
add_link_options(-fsanitize=${DROVER_SANITIZE})
if(DROVER_SANITIZE MATCHES address)  # The same build serves tools/dev/fuzz.
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Every program carries its own options, since keepers and spawned agents get a fresh environment.
add_library(sanitizer_options OBJECT ${PROJECT_SOURCE_DIR}/tests/sanitizers/options.cpp)
target_compile_definitions(sanitizer_options PRIVATE REPORTS="${PROJECT_BINARY_DIR}/reports")
target_compile_options(sanitizer_options PRIVATE -fno-sanitize=all)
target_link_libraries(drover_plain_libraries INTERFACE sanitizer_options
  $<TARGET_OBJECTS:sanitizer_options>)

# Instrumented CAF takes twice as long to optimise as to compile, and the hot loops lie elsewhere.
cmake_language(DEFER CALL target_compile_options drover_actors PRIVATE -O0 -fno-sanitize=fuzzer-no-link)
