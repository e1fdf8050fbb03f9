// The same job in every syntax and encoding, and the schema that editors check it with.
#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "config/documents/text_file.hpp"
#include "config/jobs/job_file.hpp"
#include "config/limits.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using Json = nlohmann::json;

Job json(const std::string& text) { return parse_job_file(text, "job.json"); }
Job yaml(const std::string& text) { return parse_job_file(text, "job.yml"); }

std::string fault_in_yaml(const std::string& text) {
  return refusal([&] { yaml(text); });
}

Job load(const fs::path& file) {
  return parse_job_file(document::read_text_file({file.string()}, limits::job_file_bytes),
                        file.string());
}

std::string with_line_ends(const std::string& text, std::string_view end) {
  std::string changed;
  for (const char& byte : text) {
    changed += byte == '\n' ? end : std::string_view(&byte, 1);
  }
  return changed;
}

std::string utf16(const std::string& text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>(text)) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

const std::string clean_json = R"({"steps": [{"sh": "echo é\n\techo 🐄 # ,]\n"}],
"env": {"A": "no", "B": "1.10", "C": "010", "on": "True"}, "clean": true}
)";
const std::string clean_yaml =
    "---\n"
    "steps:\n"
    "  - sh: |\n"
    "      echo é\n"
    "      \techo 🐄 # ,]\n"
    "env: {A: no, B: 1.10, C: 010, on: True,}  # All text.\n"
    "clean: yes\n"
    "...\n";

TEST_CASE("syntax, encoding and line ends don't change a job") {
  const Scratch scratch;
  const Job job = json(clean_json);
  for (const auto& [name, clean] : {std::pair{"job.json", clean_json}, {"job.YAML", clean_yaml}}) {
    for (const char* mark : {"", "\xef\xbb\xbf"}) {
      for (const char* end : {"\n", "\r\n", "\r"}) {
        const std::string text = mark + with_line_ends(clean, end);
        for (const std::string& bytes : {text, utf16(text, true), utf16(text, false)}) {
          CHECK((load(scratch.write(name, bytes)) == job));
        }
      }
    }
  }
}

TEST_CASE("a file that is no text is refused with its line, and an endless one by its size") {
  const Scratch scratch;
  const auto fault = [&](const std::string& bytes) {
    return refusal([&] { load(scratch.write("job.yml", bytes)); });
  };
  CHECK(fault("a: 1\r\nb: caf\xe9\r\n") == Mentions{":2: there is a character in an unknown"});
  CHECK(fault(utf16("a: 1\n", false) + 'b') == Mentions{":2: there is a character in an unknown"});
  CHECK(refusal([] { load("/dev/zero"); }) == "/dev/zero is larger than the limit of 1 MiB");
  CHECK(refusal([&] { load(scratch.path()); }) == Mentions{"Is a directory"});
}

TEST_CASE("a comma may trail in JSON, and stays where it is text") {
  CHECK((json(R"({"steps": [{"sh": "a\",]\\",}, /* " */ // "
                           ], /*/ , */})") == yaml(R"(steps: [sh: 'a",]\'])")));
  for (const char* wrong : {R"({"steps": [,]})", R"({"steps": [{"sh": "a"},,]})", "{,}"}) {
    CHECK(refusal([&] { json(wrong); }) == Mentions{"a comma too many"});
  }
}

TEST_CASE("a no-break space may stand before a unit") {
  CHECK((yaml("steps: [sh: a]\ntimeout: 5\u00a0minutes").timeout == std::chrono::minutes(5)));
}

TEST_CASE("a merge adds only new keys, and the first of its objects wins") {
  const Job job = yaml(R"(
parameters: &first {A: 1, B: 1}
steps: [&step {sh: &word make}, *step]
env:
  A: own
  <<: [*first, {B: 2, C: 2, D: 2}]
  D: *word
)");
  CHECK((job.environment == Variables{{"A", "own"}, {"B", "1"}, {"C", "2"}, {"D", "make"}}));
  CHECK((job.steps == test::scripts({"make", "make"})));
}

TEST_CASE("aliases can't take a small file past a limit") {
  const auto nest = [](const std::string& seed, int levels, int width) {
    std::string text = "k0: &k0 " + seed + "\n";
    for (int level = 1; level <= levels; ++level) {
      const std::string key = "k" + std::to_string(level);
      text.append(key).append(": &").append(key).append(" [");
      for (int item = 0; item < width; ++item) {
        text.append("*k").append(std::to_string(level - 1)).append(",");
      }
      text += "]\n";
    }
    return text;
  };
  CHECK(fault_in_yaml(nest("''", 10, 10)) == Mentions{"more than 250000 values"});
  CHECK(fault_in_yaml(nest(std::string(1000, 'a'), 4, 10)) == Mentions{"the limit of 1 MiB"});
  CHECK(fault_in_yaml(nest("a", 20, 1)) == Mentions{"nest more than 16 deep"});
  CHECK(fault_in_yaml("steps: &self [*self]") == Mentions{":1: this alias is inside"});
}

TEST_CASE("a text is refused where it passes a limit, and the rest is not read") {
  const auto fault_with = [](const std::string& start, const std::string& unit) {
    std::string text = start;
    while (text.size() < 1'000'000) {
      text += unit;
    }
    return fault_in_yaml(text + " @");  // A reader that got this far would say so.
  };
  for (const char* unit : {"[", "[\n", "- ", "{a: ", "[&a ", "{<<: "}) {
    CHECK(fault_with("", unit) == Mentions{"nest more than 16 deep"});
  }
  CHECK(fault_with("", "{") == Mentions{"can't be a key"});
  CHECK(fault_with("", "? ") == Mentions{"can't be a key"});
  CHECK(fault_with("[", "a,") == Mentions{"more than 250000 values"});
  CHECK(fault_with("- [&a a,", "*a,") == Mentions{"limit of 1 MiB"});
  CHECK(fault_with("", "%TAG !a! b\n") == Mentions{":1: no tag has a meaning"});
}

TEST_CASE("an alias stands for the latest anchor of its name, with the aliases in that") {
  const Job job = yaml("steps: [&a {sh: &a one}, &b {sh: [*a, two]}, *b, sh: a?b]");
  CHECK((job.steps == test::scripts({"one", "one\ntwo", "one\ntwo", "a?b"})));
}

TEST_CASE("YAML that is wrong or ambiguous is refused with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"steps: []", R"(:3: the key "steps" is already on line 1)"},
      {"---\nname: b", ":3: a second document"},
      {"env:\n\tA: 1", ":4: not valid YAML: this line is indented with a tab"},
      {"\t- sh: b", ":3: not valid YAML: this line is indented with a tab"},
      {"  - sh: |\n      a\n\tb", ":5: not valid YAML: this line is indented with a tab"},
      {"  - sh: \"open\n  - sh: b", ":3: not valid YAML: a quote that opens here"},
      {"  - sh: ! grep TODO", ":3: YAML takes a leading ! for a tag"},
      {"  - sh: &name ! grep TODO", ":3: YAML takes a leading ! for a tag"},
      {"env:\n  A:\u00a0b\n  B: 2", ":4: not valid YAML: there is a no-break space"},
      {R"(name: "a\d")", ":3: not valid YAML: a backslash in double quotes"},
      {"name: @a", ":3: not valid YAML: only text in quotes"},
      {"labels: !arm", ":3: YAML takes a leading ! for a tag"},
      {"labels: !arm && linux", ":3: YAML takes a leading ! for a tag"},
      {"env: {A: 1", ":3: not valid YAML: is a comma, or a closing"},
      {"clean\nname: a", R"(:3: not valid YAML: check the indentation, and that ": " follows)"},
      {"  - sh: [ -f a ] && b", ":3: not valid YAML: check the indentation, and that quotes"},
      {"  - sh: >a", ":3: not valid YAML: after | or >"},
      {"  - sh: *a", ":3: not valid YAML: a leading * makes an alias"},
      {"  - sh: 'a\u2028b'", R"(:3: there is a control character; write \u2028)"},
      {"env: {~: a}", ":3: a key is missing"},
      {"  - sh: echo a: b", R"(:3: not valid YAML: unexpected ":")"},
      {"  - sh: *.sh", ":3: not valid YAML: a leading * makes an alias"},
      {"  - sh: a\x04z", ":3: there is a control character"},
      {"env:\n  A:\n\n  B: 1", R"(:4: "env.A": expected text, but found null)"},
      {"env: {A: {{ B }}}", ":3: a list or an object can't be a key"},
      {"env: {<<: 1}", ":3: << takes an object"},
      {"clean: maybe", R"(:3: "clean": expected true or false)"},
      {"timeuot: 1m", R"(:3: unknown key "timeuot")"},
  };
  for (const auto& [lines, message] : cases) {
    CHECK(fault_in_yaml("steps:\n  - sh: a\n" + lines + "\n") == Mentions{message});
  }
  CHECK(fault_in_yaml("") == "job.yml:1: it is empty");
  CHECK(fault_in_yaml("# Nothing yet.\n") == "job.yml:1: it is empty");
}

/// Compares the keys of one object of the schema, and of those below it, with the reader's.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema.
void check_keys(const Json& schema, const Json::json_pointer& place) {
  const auto fault_with = [&](const std::string& key) {
    Json job{{"steps", {{{"sh", "true"}}}}, {"source", {{"url", "/srv/shop.git"}}}};
    job[place] = {{key, nullptr}};
    return refusal([&] { json(job.dump()); });
  };
  INFO("at ", place.to_string());
  for (const auto& [key, below] : schema.at("properties").items()) {
    CHECK_MESSAGE(fault_with(key).find("unknown key") == std::string::npos, key);
    if (below.contains("properties") && key != "resolved") {  // Only an export writes that.
      check_keys(below, place / key);
    }
  }
  // A key that resembles none is told them all: use "a", "b" or one of 2 more.
  const std::string fault = fault_with("????????");
  const std::string advice = fault.substr(fault.find(": use "));
  const auto listed = static_cast<std::size_t>(std::ranges::count(advice, '"')) / 2;
  const std::size_t more =
      advice.ends_with(" more") ? std::stoul(advice.substr(advice.rfind("of ") + 3)) : 0;
  CHECK_MESSAGE(listed + more == schema.at("properties").size(), advice);
}

TEST_CASE("the schema for editors has exactly the keys that a job file may have") {
  const Json schema = Json::parse(read_file(source_folder() / "config/job.schema.json"));
  check_keys(schema, Json::json_pointer());
  check_keys(schema.at("definitions").at("step"), Json::json_pointer("/finally/0"));
}

}  // namespace
}  // namespace drover::test
