#include "actors/platform/xml.hpp"

#include <expat.h>
#include <fmt/core.h>
#include <malloc.h>
#include <strings.h>

#include <algorithm>
#include <memory>
#include <numeric>

namespace drover::xml {
namespace {

/// Expat gives its allocator no argument by which to tell parsers apart.
thread_local std::size_t allocated = 0;

void* reallocate(void* block, std::size_t size) {
  const std::size_t others = allocated - ::malloc_usable_size(block);
  void* moved = others + size <= parser_memory_limit
                    ? std::realloc(block, std::max<std::size_t>(size, 1))
                    : nullptr;
  if (moved) {
    allocated = others + ::malloc_usable_size(moved);
  }
  return moved;
}

void release(void* block) {
  allocated -= ::malloc_usable_size(block);
  std::free(block);
}

constexpr XML_Memory_Handling_Suite bounded_memory{
    [](std::size_t size) { return reallocate(nullptr, size); }, reallocate, release};

/// Expat itself knows UTF-8, UTF-16, Latin-1 and ASCII.
int describe_encoding(void*, const char* name, XML_Encoding* encoding) {
  if (::strcasecmp(name, "windows-1252") != 0 && ::strcasecmp(name, "cp1252") != 0) {
    return XML_STATUS_ERROR;
  }
  constexpr std::u16string_view unlike_latin_1 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
  static_assert(unlike_latin_1.size() == 32);
  std::iota(std::begin(encoding->map), std::end(encoding->map), 0);
  std::ranges::copy(unlike_latin_1, encoding->map + 0x80);
  return XML_STATUS_OK;
}

class Parser {
 public:
  explicit Parser(Handler& handler) : handler_(handler) {
    if (!expat_) {
      throw std::bad_alloc();
    }
    XML_SetUserData(expat_.get(), this);
    XML_SetUnknownEncodingHandler(expat_.get(), describe_encoding, nullptr);
    XML_SetElementHandler(expat_.get(), relay<&Parser::open>, relay<&Parser::close>);
    XML_SetCharacterDataHandler(expat_.get(), relay<&Parser::add_text>);
    XML_SetEntityDeclHandler(expat_.get(), [](void* self, const char*, auto...) {
      relay<&Parser::refuse_entity>(self);
    });
  }

  /// No bytes end the document.
  void feed(std::string_view bytes) {
    const XML_Status status =
        XML_Parse(expat_.get(), bytes.data(), static_cast<int>(bytes.size()), bytes.empty());
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (status == XML_STATUS_OK) {
      return;
    }
    const XML_Error error = XML_GetErrorCode(expat_.get());
    throw fault(error == XML_ERROR_NO_MEMORY                   ? "a tag or a comment is too long"
                : error == XML_ERROR_NO_ELEMENTS && depth_ > 0 ? "it is cut short"
                                                               : XML_ErrorString(error));
  }

 private:
  /// An exception must not pass through expat, which is C.
  template <auto Method, class... Arguments>
  static void relay(void* self, Arguments... arguments) {
    Parser& parser = *static_cast<Parser*>(self);
    try {
      if (!parser.thrown_) {
        (parser.*Method)(arguments...);
      }
    } catch (...) {
      parser.thrown_ = std::current_exception();
      XML_StopParser(parser.expat_.get(), XML_FALSE);
    }
  }

  void open(const char* name, const char** attributes) {
    if (++depth_ > depth_limit) {
      throw fault(fmt::format("elements are nested more than {} deep", depth_limit));
    }
    handler_.open(name, Attributes(attributes));
  }

  void add_text(const char* bytes, int count) {
    handler_.add_text({bytes, static_cast<std::size_t>(count)});
  }

  void close(const char*) {
    --depth_;
    handler_.close();
  }

  void refuse_entity() { throw fault("it declares an entity, which is not allowed"); }

  Fault fault(std::string_view what) const {
    return Fault(fmt::format("line {}: {}", XML_GetCurrentLineNumber(expat_.get()), what));
  }

  Handler& handler_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> expat_{
      XML_ParserCreate_MM(nullptr, &bounded_memory, nullptr), XML_ParserFree};
  std::size_t depth_ = 0;
  std::exception_ptr thrown_;
};

}  // namespace

std::string_view Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair; pair += 2) {
    if (pair[0] == name) {
      return pair[1];
    }
  }
  return {};
}

void parse(const std::function<std::string_view()>& read, Handler& handler) {
  std::string_view bytes = read();
  if (bytes.empty()) {
    throw Fault("it is empty");
  }
  Parser parser(handler);
  for (; !bytes.empty(); bytes = read()) {
    parser.feed(bytes);
  }
  parser.feed({});
}

}  // namespace drover::xml
