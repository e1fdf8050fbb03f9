#include "tests/system/probe_tool.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

namespace drover::test {
namespace {

void use_jdk(Words command) {
  command.front() = jdk_tool(command.front());
  const Outcome outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.output);
}

Contents operator+(Contents first, const Contents& second) {
  first.insert(second.begin(), second.end());
  return first;
}

/// The same class, whose string "first" has become "later".
std::string later(std::string class_file) {
  return class_file.replace(class_file.find("first"), 5, "later");
}

/// Folded so that no line is too long, whatever the value.
std::string attribute(const std::string& name, const std::string& value) {
  std::string text = name + ": \n";
  for (std::size_t at = 0; at < value.size(); at += 70) {
    text += " " + value.substr(at, 70) + "\n";
  }
  return text;
}

}  // namespace

ProbeTool::ProbeTool() {
  compile_classes();
  const std::string services = "META-INF/services/java.lang.Runnable";
  const std::string twin = read_file(scratch_ / "classes/order/Twin.class");
  const std::string release = read_file(scratch_ / "classes/release/Twin.class");
  const std::string absolute = (folder_.parent_path() / "elsewhere").string();

  jar("lib/probe-4.2",
      classes("probe/") + classes("service/One") +
          Contents{{services, "service.One"}, {"odd name#1%.txt", ""}},
      "Implementation-Version: 4.2\nSpecification-Title: Probes\n"
      "Class-Path: deep/first.jar absent.jar ../lib/herd.jar\n");
  fs::create_symlink("lib/probe-4.2.jar", folder_ / "probe.jar");
  jar("lib/deep/first", {{"order/Twin.class", twin}},
      attribute("Class-Path",
                fmt::format("../probe-4.2.jar {0}/named.jar file:{0}/later.jar", absolute)));
  jar("lib/herd", classes("herd/") + Contents{{"order/Twin.class", later(twin)}});
  jar("release",
      {{"release/Twin.class", release},
       {"META-INF/versions/11/release/Twin.class", later(release)}},
      "Multi-Release: true\n");
  jar("sealed", classes("sealed/Inside"), "Sealed: true\n");
  sign(jar("signed", classes("signed/Trusted")));
  jar("odd", classes("sealed/Intruder") + classes("signed/Intruder") + classes("odd/Huge") +
                 classes("service/Two") +
                 Contents{{services, "service.Two"},
                          {"odd/Cut.class", twin.substr(0, twin.size() / 2)},
                          {"odd/Noise.class", noise(1000)}});
  const std::string compiled = (scratch_ / "classes").string();
  use_jdk({"java", "-cp", compiled, "Widen", (folder_ / "wide.jar").string(), compiled});
  for (const auto& [name, content] : classes("loose/") + Contents{{"note.txt", "folder"}}) {
    scratch_.write("the tool/classes/" + name, content);
  }
}

Words ProbeTool::class_path(bool with_folder) const {
  Words entries;
  for (const char* name :
       {"probe.jar", "release.jar", "sealed.jar", "signed.jar", "wide.jar", "odd.jar"}) {
    entries.push_back((folder_ / name).string());
  }
  if (with_folder) {
    entries.insert(entries.begin() + 2, (folder_ / "classes").string());
  }
  return entries;
}

void ProbeTool::become_submitter() const {
  remove_tree(scratch_ / "elsewhere");
  make_jar(scratch_ / "elsewhere/named.jar",
           classes("named/Absolutely") + Contents{{"note.txt", "named"}});
}

void ProbeTool::become_agent() const {
  for (const char* name : {"named.jar", "later.jar"}) {
    make_jar(scratch_ / "elsewhere" / name, classes("named/") + Contents{{"note.txt", "decoy"}},
             "Implementation-Version: decoy\n");
  }
}

void ProbeTool::compile_classes() const {
  const fs::path probes = source_folder() / "tests/system/probes";
  Words javac{"javac",
              "-J-XX:TieredStopAtLevel=1",
              "--release",
              "8",
              "-d",
              (scratch_ / "classes").string(),
              (probes / "Fidelity.java").string(),
              (probes / "Widen.java").string()};
  const auto add = [&](const std::string& package, const std::string& name,
                       const std::string& rest = "{}") {
    const auto source = fmt::format("package {}; public class {} {}", package, name, rest);
    javac.push_back(scratch_.write(fs::path(package) / (name + ".java"), source).string());
  };
  for (const char* package : {"order", "release"}) {
    add(package, "Twin", R"({ public String toString() { return "first"; } })");
  }
  for (const char* name : {"One", "Two"}) {
    add("service", name, "implements Runnable { public void run() {} }");
  }
  add("sealed", "Inside");
  add("sealed", "Intruder");
  add("signed", "Trusted");
  add("signed", "Intruder");
  add("wide", "Last");
  add("loose", "InFolder");
  add("named", "Absolutely");
  add("named", "Later");
  for (int cow = 0; cow < 160; ++cow) {
    add("herd", fmt::format("Cow{}", cow));
  }
  std::string strings;  // More than the 4 MiB that are parsed for hints.
  for (int index = 0; index < 80; ++index) {
    strings += fmt::format("\"{:060000}\",", index);
  }
  add("odd", "Huge", "{ String[] all = {" + strings + "}; }");
  use_jdk(javac);
}

Contents ProbeTool::classes(const std::string& prefix) const {
  Contents found;
  for (const auto& entry : fs::recursive_directory_iterator(scratch_ / "classes")) {
    const std::string name = entry.path().lexically_relative(scratch_ / "classes").string();
    if (name.starts_with(prefix) && name.ends_with(".class")) {
      found[name] = read_file(entry.path());
    }
  }
  return found;
}

/// Each jar has a note with its name, so the notes show the order of the search.
fs::path ProbeTool::jar(const std::string& name, Contents files,
                        const std::string& manifest) const {
  files["note.txt"] = name;
  return make_jar(folder_ / (name + ".jar"), std::move(files), manifest);
}

void ProbeTool::sign(const fs::path& jar) const {
  const std::string keys = (scratch_ / "keys").string();
  use_jdk({"keytool", "-genkeypair", "-keyalg", "EC", "-alias", "a", "-dname", "CN=a", "-keystore",
           keys, "-storepass", "secret"});
  use_jdk({"jarsigner", "-keystore", keys, "-storepass", "secret", jar.string(), "a"});
}

}  // namespace drover::test
