#include "actors/jvm/jvm_options.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

namespace drover {
namespace {

// Each table is words between spaces. A star at the end of a word stands for any text.

constexpr std::string_view ordinary_options =
    "-Xmx* -Xms* -Xmn* -Xss* -Xint -Xmixed -Xcomp -Xbatch -Xrs -server -client "
    "-ea -ea:* -da -da:* -esa -dsa -enableassertions* -disableassertions* "
    "-enablesystemassertions -disablesystemassertions --enable-preview "
    "--add-opens=* --add-exports=* --add-reads=* --enable-native-access=* --illegal-access=* "
    "--illegal-native-access=* --sun-misc-unsafe-memory-access=*";

/// The names in -XX:+NAME, -XX:-NAME and -XX:NAME=VALUE.
constexpr std::string_view ordinary_flags =
    // Collectors.
    "UseSerialGC UseParallelGC UseG1GC UseZGC UseShenandoahGC UseEpsilonGC ZGenerational "
    "ParallelGCThreads ConcGCThreads MaxGCPauseMillis GCTimeRatio G1HeapRegionSize "
    "G1ReservePercent G1NewSizePercent G1MaxNewSizePercent InitiatingHeapOccupancyPercent "
    "DisableExplicitGC ExplicitGCInvokesConcurrent ParallelRefProcEnabled UseGCOverheadLimit "
    "UseStringDeduplication SoftRefLRUPolicyMSPerMB "
    // Memory.
    "MaxRAM MaxRAMPercentage MinRAMPercentage InitialRAMPercentage MaxHeapSize MinHeapSize "
    "InitialHeapSize SoftMaxHeapSize MaxHeapFreeRatio MinHeapFreeRatio NewSize MaxNewSize NewRatio "
    "SurvivorRatio MaxTenuringThreshold MetaspaceSize MaxMetaspaceSize MaxDirectMemorySize "
    "ThreadStackSize AlwaysPreTouch UseCompressedOops UseCompactObjectHeaders "
    "ObjectAlignmentInBytes UseTransparentHugePages UseNUMA UseContainerSupport "
    "ActiveProcessorCount "
    // Compilers.
    "TieredCompilation TieredStopAtLevel CICompilerCount ReservedCodeCacheSize "
    // Failures.
    "HeapDumpOnOutOfMemoryError HeapDumpPath ExitOnOutOfMemoryError CrashOnOutOfMemoryError "
    "OnOutOfMemoryError ErrorFile OmitStackTraceInFastThrow ShowCodeDetailsInExceptionMessages "
    "MaxJavaStackTraceDepth "
    // Others. What the last three let through is judged by itself.
    "UsePerfData PerfDisableSharedMem DisableAttachMechanism EnableDynamicAgentLoading "
    "UnlockExperimentalVMOptions UnlockDiagnosticVMOptions IgnoreUnrecognizedVMOptions";

/// Any other property is the program's own, or has no bearing on how classes are loaded.
constexpr std::string_view jdk_properties =
    "java.* jdk.* sun.* com.sun.* com.ibm.* jvmci.* file.separator path.separator";

constexpr std::string_view ordinary_jdk_properties =
    "java.awt.* java.io.tmpdir java.library.path java.locale.providers java.naming.* java.net.* "
    "java.rmi.server.hostname java.security.egd java.security.krb5.* "
    "java.security.auth.login.config java.util.concurrent.* java.util.logging.* java.util.prefs.* "
    "jdk.attach.allowAttachSelf jdk.http.* jdk.httpclient.* jdk.lang.Process.* "
    "jdk.nio.maxCachedBufferSize jdk.tls.* jdk.virtualThreadScheduler.* jdk.xml.* "
    "sun.io.useCanonCaches sun.java2d.* sun.jnu.encoding sun.net.* sun.stderr.encoding "
    "sun.stdout.encoding";

/// These decide about sharing themselves, would show it, or don't fit an archive's modules.
constexpr std::string_view options_without_archive =
    "-Xshare:auto -Xshare:off -verbose:gc -Xlog:gc -Xlog:gc:* --add-modules=*";

/// Their value may also be the next argument.
constexpr std::string_view options_with_value =
    "--add-opens --add-exports --add-reads --add-modules --enable-native-access";

constexpr std::string_view white_space = " \t\n\v\f\r";

bool is_in(std::string_view table, std::string_view text) {
  while (!table.empty()) {
    const std::string_view word = table.substr(0, table.find(' '));
    if (word.ends_with('*') ? text.starts_with(word.substr(0, word.size() - 1)) : text == word) {
      return true;
    }
    table.remove_prefix(std::min(word.size() + 1, table.size()));
  }
  return false;
}

bool is_ordinary(std::string_view option) {
  std::string_view name = option.substr(0, option.find('='));
  if (name.starts_with("-D")) {
    name.remove_prefix(2);
    const bool has_secret = name.find('\0') != name.npos;  // Only the keeper fills that in.
    return !has_secret && (!is_in(jdk_properties, name) || is_in(ordinary_jdk_properties, name));
  }
  if (name.starts_with("-XX:")) {
    name.remove_prefix(is_in("-XX:+* -XX:-*", name) ? 5 : 4);
    return is_in(ordinary_flags, name);
  }
  return is_in(ordinary_options, option);
}

/// Splits a variable at white space. Between two of the same of `quotes`, all text is one word's.
void add_words(std::vector<std::string>& words, const Variables& environment,
               const std::string& variable, std::string_view quotes) {
  const auto found = environment.find(variable);
  if (found == environment.end()) {
    return;
  }
  std::string word;
  char quote = 0;
  for (const char letter : found->second) {
    if (quote == 0 ? quotes.find(letter) != quotes.npos : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote != 0 || white_space.find(letter) == white_space.npos) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) {
    words.push_back(word);
  }
}

}  // namespace

FastPaths fast_paths_for(const std::vector<std::string>& options) {
  FastPaths allowed = FastPaths::archives;
  for (auto next = options.begin(); next != options.end();) {
    std::string option = *next++;
    // A file of options is read only when the JVM starts, and may hold anything.
    if (is_in(options_with_value, option) && next != options.end() && !next->starts_with('@')) {
      option += "=" + *next++;
    }
    if (is_in(options_without_archive, option)) {
      allowed = FastPaths::launcher;
    } else if (!is_ordinary(option)) {
      return FastPaths::none;
    }
  }
  return allowed;
}

std::vector<std::string> jvm_options(const JavaStep& step, const Variables& environment) {
  constexpr std::string_view quotes = "\"'";
  std::vector<std::string> options;
  for (const char* variable :
       {"JAVA_TOOL_OPTIONS", "OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"}) {
    add_words(options, environment, variable, quotes);
  }
  options.insert(options.end(), step.options.begin(), step.options.end());
  if (is_in("-* @*", step.main)) {
    options.push_back(step.main);  // So java takes it.
  }
  add_words(options, environment, "_JAVA_OPTIONS", quotes);
  return options;
}

std::vector<std::string> tool_options(const std::string& variable, const Variables& environment) {
  std::vector<std::string> options;
  // Gradle's script honours quotes. Maven's doesn't.
  const bool is_gradle = variable == "GRADLE_OPTS";
  const std::string_view quotes = is_gradle ? "\"'" : "";
  if (is_gradle) {
    add_words(options, environment, "JAVA_OPTS", quotes);
  }
  add_words(options, environment, variable, quotes);
  if (variable == "MAVEN_OPTS") {
    add_words(options, environment, "MAVEN_DEBUG_OPTS", quotes);
  }
  return options;
}

}  // namespace drover
