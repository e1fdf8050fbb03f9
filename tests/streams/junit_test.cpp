// What the forms of JUnit XML mean.
#include "actors/streams/reports/junit.hpp"

#include <fmt/core.h>

#include <random>

#include "actors/platform/xml.hpp"
#include "tests/streams/reported.hpp"

namespace drover::test {
namespace {

using enum TestResult;

// Each file is what the runner wrote for three tests, less the machine's names and properties.
TEST_CASE_FIXTURE(Reported, "the reports of real test runners are read") {
  for (const auto& [runner, message] : {std::pair{"ctest", "2 is not 3"},
                                        {"googletest", "Expected equality"},
                                        {"gradle", "expected:<3> but was:<2>"},
                                        {"jest", "Error: expect(received).toBe(expected)"},
                                        {"pytest", "assert (1 + 1) == 3"},
                                        {"surefire", "expected:<3> but was:<2>"}}) {
    const std::string name = runner;
    CAPTURE(name);
    const Cases cases =
        cases_of(read_file(source_folder() / "tests/fixtures/reports" / (name + ".xml")));
    CHECK(fault == "");
    CHECK(cases.size() == 3);
    for (const TestCase& test : cases) {
      CHECK(test.result == (has(test.name, "adds")     ? passed
                            : has(test.name, "totals") ? failed
                                                       : skipped));
      CHECK(test.is_flaky == (name == "surefire" && test.name == "adds"));
      if (test.result == failed) {
        CHECK(test.message == Mentions{message});
        CHECK(test.details != "");
      }
    }
  }
}

TEST_CASE_FIXTURE(Reported, "cases are counted at any depth, and totals are not believed") {
  const Cases cases = cases_of(
      "<testsuites tests='9'><testsuite name='outer'><testsuite name='inner'><testsuite>"
      "<testcase/></testsuite></testsuite><testcase classname='C' name='n' time='2'/>"
      "</testsuite></testsuites>");
  CHECK(cases ==
        Cases{{.suite = "inner"},
              {.suite = "outer", .class_name = "C", .name = "n", .duration = Duration(2000)}});
  CHECK(cases_of("<testsuite tests='9' failures='2'/>").empty());
  CHECK(fault == "");
}

TEST_CASE_FIXTURE(Reported, "an error of a whole suite is one failed case") {
  CHECK(case_of("<error message='no database'>trace</error>") == TestCase{.suite = "cart",
                                                                          .name = "cart",
                                                                          .result = failed,
                                                                          .message = "no database",
                                                                          .details = "trace",
                                                                          .failing_since = 1});
}

TEST_CASE_FIXTURE(Reported, "the worst of a case's results counts, once") {
  const TestCase test = case_of(
      "<testcase><skipped message='a'>x</skipped><error message='b'>y</error>"
      "<failure message='c'>z</failure><skipped>x</skipped><system-out>x</system-out></testcase>");
  CHECK(test.result == failed);
  CHECK(test.message == "b");
  CHECK(test.details == "y\n\nz");
  CHECK(case_of("<testcase status='notrun'><failure/></testcase>").result == failed);
}

TEST_CASE_FIXTURE(Reported, "a rerun that passed is flaky, and one that failed is failed") {
  const TestCase flaky = case_of(
      "<testcase><flakyError><stackTrace>trace</stackTrace><system-out>x</system-out></"
      "flakyError></testcase>");
  CHECK(flaky ==
        TestCase{.suite = "cart", .message = "trace", .details = "trace", .is_flaky = true});
  const TestCase again = case_of("<testcase><rerunFailure/></testcase>");
  CHECK(again.result == failed);
  CHECK(!again.is_flaky);
}

TEST_CASE_FIXTURE(Reported, "a status alone can skip a case") {
  CHECK(case_of("<testcase status='notrun'/>").result == skipped);
  CHECK(case_of("<testcase status='disabled'/>").result == skipped);
  CHECK(case_of("<testcase status='run'/>").result == passed);
}

TEST_CASE_FIXTURE(Reported, "a failure without a message takes its first line, or else its type") {
  CHECK(case_of("<testcase><failure type='T'>\n  one \ntwo</failure></testcase>").message == "one");
  CHECK(case_of("<testcase><failure type='T'/></testcase>").message == "T");
}

TEST_CASE("times are read in any locale") {
  for (const auto& [text, milliseconds] : {std::pair{"1,234.5", 1'234'500},
                                           {"1.234,5", 1'234'500},
                                           {"0,5", 500},
                                           {"1,234", 1234},
                                           {"1,000,000", 1'000'000'000},
                                           {" 2 ", 2000},
                                           {"1.5e-2", 15},
                                           {"0.0006", 1},
                                           {"", 0},
                                           {"-1", 0},
                                           {"NaN", 0},
                                           {"inf", 0},
                                           {"1e300", 0},
                                           {"soon", 0}}) {
    CHECK(parse_junit_time(text).count() == milliseconds);
  }
}

TEST_CASE_FIXTURE(Reported, "encodings are read as declared") {
  const auto named = [](const std::string& name) {
    return in_suite("<testcase name='" + name + "'/>");
  };
  const auto prolog = [](const std::string& encoding) {
    return "<?xml version='1.0' encoding='" + encoding + "'?>";
  };
  CHECK(cases_of("\xef\xbb\xbf" + named("é")).at(0).name == "é");
  CHECK(cases_of(prolog("ISO-8859-1") + named("\xe9")).at(0).name == "é");
  CHECK(cases_of(prolog("Windows-1252") + named("\x80\xe9\x9f")).at(0).name == "€éŸ");
  std::string wide = "\xff\xfe";
  for (const char byte : prolog("UTF-16") + named("\xe9")) {
    wide += {byte, '\0'};
  }
  CHECK(cases_of(wide).at(0).name == "é");
}

TEST_CASE_FIXTURE(Reported, "a file that can't be read is refused with the reason") {
  std::string deep;
  for (std::size_t depth = 0; depth <= xml::depth_limit; ++depth) {
    deep += "<testsuite>";
  }
  const std::string use = in_suite("<testcase name='&e;'/>");
  for (const auto& [xml, why] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"<project/>", "it is not JUnit XML"},
           {"<testsuite>\n\n</a>",
            "the test report \"a.xml\" can't be read: line 3: mismatched tag"},
           {"<testsuite>", "it is cut short"},
           {deep, "nested more than 100 deep"},
           {"<!DOCTYPE a [<!ENTITY e 'text'>]>" + use, "declares an entity"},
           {"<!DOCTYPE a [<!ENTITY e SYSTEM 'other.txt'>]>" + use, "declares an entity"},
           {in_suite("<testcase name='" + std::string(xml::parser_memory_limit, 'x') + "'/>"),
            "too long"}}) {
    CHECK(cases_of(xml).empty());
    CHECK(fault == Mentions{why});
  }
}

TEST_CASE_FIXTURE(Reported, "a DTD in another file is not read") {
  const fs::path dtd = workspace.write("other.dtd", "<!ENTITY e 'text'>");
  const std::string xml =
      "<!DOCTYPE a SYSTEM '" + dtd.string() + "'>" + in_suite("<error>(&e;)</error>");
  CHECK(cases_of(xml).at(0).details == "()");
}

TEST_CASE_FIXTURE(Reported, "long texts are cut between characters") {
  std::string text = "x";
  while (text.size() < mebibyte) {
    text += "é";
  }
  const TestCase test = case_of(
      fmt::format("<testcase name='{0}'><failure message='{0}'>{0}</failure></testcase>", text));
  CHECK(test.name == text.substr(0, test_report::name_limit - 1));
  CHECK(test.message == text.substr(0, test_report::message_limit - 1));
  CHECK(test.details == text.substr(0, test_report::details_limit - 1));
}

TEST_CASE_FIXTURE(Reported, "random cases come back as they were, and a cut file gives a prefix") {
  const std::vector<std::pair<std::string, std::string>> letters{
      {"a", "a"},      {"é", "é"},          {"<", "&lt;"},      {"&", "&amp;"},
      {"'", "&apos;"}, {"😀", "&#x1f600;"}, {"a\nb", "a&#10;b"}};
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random(seed);
    const auto spell = [&](std::string& text) {
      std::string spelling;
      for (auto left = 1 + random() % 4; left > 0; --left) {
        const auto& [letter, escaped] = letters[random() % letters.size()];
        text += letter;
        spelling += escaped;
      }
      return spelling;
    };
    Cases cases(1 + random() % 6, {.suite = "cart"});
    std::string xml;
    for (TestCase& test : cases) {
      test.result = static_cast<TestResult>(random() % 3);
      test.duration = Duration(random() % 100'000);
      xml += "<testcase classname='" + spell(test.class_name);
      xml += fmt::format("' name='{}' time='{}e-3'>", spell(test.name), test.duration.count());
      if (test.result != passed) {
        const std::string tag = test.result == failed ? "failure" : "skipped";
        xml += fmt::format("<{} message='{}'>", tag, spell(test.message));
        xml += fmt::format("{}</{}>", spell(test.details), tag);
      }
      xml += "</testcase>";
    }
    xml = in_suite(xml);
    for (std::size_t size = 0; size < xml.size(); ++size) {
      std::string_view rest(xml.data(), size);
      std::size_t count = 0;
      const auto read = [&] {
        const std::string_view piece = rest.substr(0, 1 + random() % 64);
        rest.remove_prefix(piece.size());
        return piece;
      };
      const auto take = [&](const TestCase& test) { CHECK(test == cases.at(count++)); };
      CHECK_THROWS_AS(read_junit(read, mask, take), xml::Fault);
    }
    for (TestCase& test : cases) {
      if (test.result == failed) {
        test.failing_since = 1;
      }
    }
    CHECK(cases_of(xml) == cases);
  }
}

}  // namespace
}  // namespace drover::test
