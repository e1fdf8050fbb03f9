# Writes the C++ file OUTPUT, whose function FUNCTION returns the bytes of the file INPUT.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
file(WRITE ${OUTPUT} "#include <string_view>
namespace drover {
std::string_view ${FUNCTION}() {
  using namespace std::string_view_literals;
  return \"${escaped}\"sv;
}
}
")
