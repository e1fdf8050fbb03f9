# The libraries that drover builds on. All of them come from Debian's packages.

find_package(Boost 1.74 REQUIRED COMPONENTS filesystem)
# Only the headers of these two: see actors/master/loaded_library.hpp.
find_package(CURL 7.85 REQUIRED)
find_path(LIBPQ_HEADERS libpq-fe.h PATH_SUFFIXES postgresql REQUIRED)

find_package(EXPAT REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(CJOSE_LIBRARY cjose REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(LIBYAML_LIBRARY yaml REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_library(drover_plain_libraries INTERFACE)
target_link_libraries(drover_plain_libraries INTERFACE Boost::filesystem nlohmann_json::nlohmann_json
  EXPAT::EXPAT OpenSSL::SSL spdlog::spdlog SQLite::SQLite3 Threads::Threads ZLIB::ZLIB ${ZIP_LIBRARY}
  ${ZSTD_LIBRARY} ${CCTZ_LIBRARY})
target_compile_definitions(drover_plain_libraries INTERFACE SQLITE_ENABLE_PREUPDATE_HOOK)  # Declares it.

# CAF 0.17 ships no CMake package.
find_library(CAF_CORE_LIBRARY caf_core REQUIRED)
find_library(CAF_IO_LIBRARY caf_io REQUIRED)
add_library(drover_caf INTERFACE)
target_link_libraries(drover_caf INTERFACE ${CAF_IO_LIBRARY} ${CAF_CORE_LIBRARY})
# GCC wrongly warns inside CAF's code for reading a list of enums.
target_compile_options(drover_caf INTERFACE -Wno-maybe-uninitialized)
