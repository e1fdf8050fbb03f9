#include "config/image_reference.hpp"

#include <regex>

#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

std::string full_image_reference(const std::string& text) {
  static const std::regex form(
      R"(([a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?/)?([a-z0-9][a-z0-9._-]*/)*[a-z0-9][a-z0-9._-]*)"
      R"((:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?)");
  if (text.size() > limits::image_bytes || !std::regex_match(text, form)) {
    throw Error(Error::Kind::invalid,
                wording::quote(text) +
                    " is not the name of an image; write it as in debian:12 or "
                    "registry.example.org/team/builder:3");
  }
  const std::string first = text.substr(0, text.find('/'));
  const bool has_registry =
      first != text && (first == "localhost" || first.find_first_of(".:") != std::string::npos);
  return has_registry ? text : "docker.io/" + text;
}

}  // namespace drover
