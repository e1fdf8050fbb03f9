# Writes the C++ file OUTPUT, whose launcher_jar() returns the bytes of the file JAR.
file(READ ${JAR} digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
file(WRITE ${OUTPUT} "#include <string_view>
namespace drover {
std::string_view launcher_jar() {
  using namespace std::string_view_literals;
  return \"${escaped}\"sv;
}
}
")
