#include "actors/streams/logs/spellings.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <functional>
#include <vector>

namespace drover {
namespace {

using Spellings = std::set<std::string>;
using Byte = unsigned char;

bool is_among(Byte byte, std::string_view bytes) {
  return bytes.find(static_cast<char>(byte)) != bytes.npos;
}
bool is_alphanumeric(Byte byte) { return byte < 0x80 && std::isalnum(byte) != 0; }

/// `rule` returns nothing for a byte that stays.
std::string respelt(const std::string& text, const std::function<std::string(Byte)>& rule) {
  std::string spelt;
  for (const char letter : text) {
    const std::string other = rule(static_cast<Byte>(letter));
    spelt += other.empty() ? std::string{letter} : other;
  }
  return spelt;
}

std::string backslashed(const std::string& text, const std::function<bool(Byte)>& is_special) {
  return respelt(text, [&](Byte byte) {
    return is_special(byte) ? std::string{'\\', static_cast<char>(byte)} : "";
  });
}

/// As \n, if `bytes` has it. `letters` has a letter for each of them.
std::string by_letter(Byte byte, std::string_view bytes, std::string_view letters) {
  return is_among(byte, bytes) ? std::string{'\\', letters[bytes.find(static_cast<char>(byte))]}
                               : "";
}

/// Inside $'...'. Whether bytes past ASCII stay depends on the locale.
std::string as_bash_escapes(const std::string& text, bool is_ascii) {
  return respelt(text, [&](Byte byte) {
    const std::string named = by_letter(byte, "\a\b\x1b\f\n\r\t\v\\'", "abEfnrtv\\'");
    const bool is_octal = byte < ' ' || byte == 0x7f || (is_ascii && byte > 0x7f);
    return named.empty() && is_octal ? fmt::format("\\{:03o}", byte) : named;
  });
}

/// As dash's `set` and `export -p` have it: each run of quotes stands between double ones.
std::string as_dash_quotes(const std::string& text) {
  std::string spelt;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_quote = text[at] == '\'';
    spelt += is_quote && (at == 0 || text[at - 1] != '\'') ? "'\"" : "";
    spelt += text[at];
    spelt += is_quote && at + 1 < text.size() && text[at + 1] != '\'' ? "\"'" : "";
  }
  return spelt;
}

void add_shell_spellings(const std::string& text, Spellings& all) {
  all.insert(
      {boost::replace_all_copy(text, "'", R"('\'')"),  // set -x
       as_bash_escapes(text, true), as_bash_escapes(text, false), as_dash_quotes(text),
       backslashed(text, [](Byte byte) { return is_among(byte, "\"$\\`"); })});  // declare -p
}

void add_word_spellings(const std::string& text, Spellings& all) {
  // printf %q escapes these last two only at the start of a word.
  const auto is_special = [](Byte byte) { return is_among(byte, " !\"$&'()*,;<>?[\\]^`{|}"); };
  const std::string escaped = backslashed(text, is_special);
  all.insert({escaped, boost::replace_all_copy(boost::replace_all_copy(escaped, "=~", "=\\~"), ":~",
                                               ":\\~")});
  // The pattern in a traced [[ ]] has a backslash before every character.
  all.insert(backslashed(text, [](Byte byte) { return byte < 0x80 || byte >= 0xc0; }));
  all.insert(backslashed(text, [](Byte) { return true; }));
}

void add_url_spellings(const std::string& text, Spellings& all) {
  // What stays besides letters and digits: by the RFC, and in Python, JavaScript, Java and PHP.
  for (const char* kept : {"-._~", "-._~/", "-._~!'()*", "-._*", "-._"}) {
    for (const char* format : {"%{:02X}", "%{:02x}"}) {
      const std::string spelt = respelt(text, [&](Byte byte) {
        return is_alphanumeric(byte) || is_among(byte, kept)
                   ? ""
                   : fmt::format(fmt::runtime(format), byte);
      });
      all.insert({spelt, boost::replace_all_copy(spelt, "%20", "+")});
    }
  }
}

void add_json_spellings(const std::string& text, Spellings& all) {
  const std::u16string units = boost::locale::conv::utf_to_utf<char16_t>(text);
  for (const char* format : {"\\u{:04x}", "\\u{:04X}"}) {
    // Go and Gson also escape what is special in HTML.
    for (const char* also : {"", "<>&", "<>&='"}) {
      const auto rule = [&](Byte byte) {
        const std::string named = by_letter(byte, "\b\f\n\r\t\\\"", "bfnrt\\\"");
        return named.empty() && (byte < ' ' || is_among(byte, also))
                   ? fmt::format(fmt::runtime(format), byte)
                   : named;
      };
      std::string ascii;
      for (const char16_t unit : units) {
        ascii += unit < 0x80 ? respelt({static_cast<char>(unit)}, rule)
                             : fmt::format(fmt::runtime(format), +unit);
      }
      for (const std::string& spelt : {respelt(text, rule), ascii}) {
        all.insert({spelt, boost::replace_all_copy(spelt, "/", "\\/")});
      }
    }
  }
}

std::string base64_of(const std::string& text) {
  std::vector<Byte> letters((text.size() + 2) / 3 * 4 + 1);
  const int count = EVP_EncodeBlock(letters.data(), reinterpret_cast<const Byte*>(text.data()),
                                    static_cast<int>(text.size()));
  return {letters.begin(), letters.begin() + count};
}

void add_pieces(const std::string& text, std::size_t width, Spellings& all) {
  constexpr std::size_t shortest = 8;  // Shorter ones turn up by chance.
  for (std::size_t at = 0; at + shortest <= text.size(); at += width) {
    all.insert(text.substr(at, width));
  }
}

}  // namespace

Spellings spellings_of(const std::string& text) {
  Spellings encoded{text};
  add_url_spellings(text, encoded);
  add_json_spellings(text, encoded);
  add_shell_spellings(text, encoded);
  add_word_spellings(text, encoded);
  Spellings all = encoded;
  for (const std::string& spelt : encoded) {  // A traced curl or ssh has them among its arguments.
    add_shell_spellings(spelt, all);
  }
  return all;
}

Spellings base64_spellings_of(const std::string& text) {
  constexpr std::size_t shortest_line = 64;
  Spellings standard;
  for (const std::string& whole : {base64_of(text), base64_of(text + "\n")}) {
    standard.insert(whole);
    add_pieces(whole, 76, standard);
    add_pieces(whole, shortest_line, standard);
  }
  // Inside a longer text, as after "USER:", it falls in one of three ways. Only the letters that
  // owe nothing to its neighbours are known then, and a line may end anywhere among them.
  for (const std::size_t shift : {0UL, 1UL, 2UL}) {
    const std::size_t first = (4 * shift + 2) / 3;
    const std::size_t end = 4 * (shift + text.size()) / 3;
    const std::string known =
        base64_of(std::string(shift, '\0') + text).substr(first, std::max(first, end) - first);
    add_pieces(known, known.size(), standard);
    add_pieces(known, 12, standard);
    for (std::size_t at = 1; known.size() >= 8 && known.size() < 48 && at < known.size(); ++at) {
      standard.insert(std::string(known).insert(at, "\n"));  // A broken piece is much of so few.
    }
  }
  Spellings all = standard;
  for (std::string spelt : standard) {
    std::ranges::replace(spelt, '+', '-');
    std::ranges::replace(spelt, '/', '_');
    all.insert(std::move(spelt));
  }
  return all;
}

}  // namespace drover
