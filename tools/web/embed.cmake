# Writes the C++ file OUTPUT, whose web::page_files() returns the names and bytes of FILES.
foreach(path ${FILES})
  cmake_path(GET path FILENAME name)
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
  string(APPEND entries "    {\"${name}\", \"${escaped}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"tools/web/page_files.hpp\"
namespace drover::web {
PageFiles page_files() {
  using namespace std::string_view_literals;
  return {\n${entries}  };
}
}
")
