#include "actors/master/triggers/git.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "actors/platform/hash.hpp"
#include "config/git_url.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr CaptureLimits listing_limits{64 * mebibyte, std::chrono::seconds(120)};
constexpr std::size_t ref_bytes = 1024;
constexpr std::size_t git_complaint_bytes = 500;

std::string one_line(const std::string& errors) {
  std::string text = boost::trim_copy(errors);
  for (const char* noise : {"\r", "fatal: ", "remote: "}) {
    boost::replace_all(text, noise, "");
  }
  boost::replace_all(text, "\n\n", "\n");
  boost::replace_all(text, "\n", " ");
  return wording::excerpt(text, git_complaint_bytes);
}

}  // namespace

Listing Listing::parse(std::string_view text) {
  Listing listing{.digest = {sha256(text)}};
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const std::string_view value = line.substr(0, line.find('\t'));
    std::string_view ref = line.substr(std::min(line.size(), value.size() + 1));
    if (value.starts_with("ref: ")) {
      listing.default_branch = ref == "HEAD" ? value.substr(5) : listing.default_branch;
    } else if (ref.starts_with("refs/") && ref.size() <= ref_bytes && wording::is_printable(ref)) {
      ref.remove_suffix(ref.ends_with("^{}") ? 3 : 0);  // It follows the tag's own line.
      listing.heads[std::string(ref)] = value;
    }
  }
  return listing;
}

std::string Listing::head_of(const std::string& ref) const {
  const auto found = heads.find(ref);
  return found == heads.end() ? "" : found->second;
}

Git::Git(std::string url, const std::string& credentials, const StopSignal& stop)
    : url_(std::move(url)), stop_(stop) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_ASKPASS", "SSH_ASKPASS"}) {
    environment_.erase(name);
  }
  environment_["GIT_TERMINAL_PROMPT"] = "0";
  environment_["LC_ALL"] = "C";
  environment_.insert({{"GIT_HTTP_LOW_SPEED_LIMIT", "1"},
                       {"GIT_HTTP_LOW_SPEED_TIME", "60"},
                       {"GIT_SSH_COMMAND", "ssh"},
                       {"GIT_CONFIG_COUNT", "0"}});
  environment_["GIT_SSH_COMMAND"] +=
      " -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=20";
  configure("gc.autoDetach", "false");
  if (credentials.find("PRIVATE KEY-----") != std::string::npos) {
    use_key(credentials);
  } else if (!credentials.empty()) {
    use_password(credentials);
  }
}

void Git::configure(const std::string& key, const std::string& value) {
  const int count = std::stoi(environment_["GIT_CONFIG_COUNT"]);
  environment_[fmt::format("GIT_CONFIG_KEY_{}", count)] = key;
  environment_[fmt::format("GIT_CONFIG_VALUE_{}", count)] = value;
  environment_["GIT_CONFIG_COUNT"] = std::to_string(count + 1);
}

/// ssh closes the descriptors that it inherits, so it opens the master's.
void Git::use_key(std::string key) {
  std::erase(key, '\r');
  key_ = memory_file(key + "\n");
  environment_["GIT_SSH_COMMAND"] +=
      fmt::format(" -o IdentitiesOnly=yes -i /proc/{}/fd/{}", ::getpid(), key_.get());
}

/// Only the URL's own server is given the password, and no helper of the master's may store it.
void Git::use_password(const std::string& credentials) {
  if (!url_.starts_with("http")) {
    throw Error(Error::Kind::invalid,
                "its credentials are no private key, so they need an HTTP URL");
  }
  const std::size_t colon = credentials.find(':');
  const std::string server = "credential." + site_of(url_);
  environment_["SOURCE_PASSWORD"] = credentials.substr(colon + 1);
  configure("credential.helper", "");
  configure(server + ".username",
            colon == std::string::npos ? "git" : credentials.substr(0, colon));
  configure(server + ".helper",
            R"(!answer() { printf 'password=%s\n' "$SOURCE_PASSWORD"; }; answer)");
}

Listing Git::list_refs() const {
  const std::string text = run({"ls-remote", "--symref", url_}, listing_limits);
  if (text.size() >= listing_limits.output_bytes) {
    throw Error(Error::Kind::too_large, fmt::format("the list of its refs is longer than {}",
                                                    describe_size(listing_limits.output_bytes)));
  }
  return Listing::parse(text);
}

std::string Git::run(const std::vector<std::string>& arguments, const CaptureLimits& limits,
                     std::string_view input) const {
  const auto path = environment_.find("PATH");
  const auto program = find_program("git", path == environment_.end() ? "/usr/bin" : path->second);
  if (!program) {
    throw Error(Error::Kind::unavailable, "the master has no git on its PATH; install it there");
  }
  Command command{.arguments = {program->string()}, .environment = environment_, .folder = "/"};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  Capture captured = capture(std::move(command), input, limits, stop_);
  if (captured.end == Capture::End::late) {
    throw Error(Error::Kind::unavailable,
                "git has not finished in " + describe_duration(limits.time));
  }
  if (captured.end == Capture::End::exited && captured.status != 0) {
    throw Error(Error::Kind::unavailable, captured.errors.empty()
                                              ? fmt::format("git exited with {}", captured.status)
                                              : "git says: " + one_line(captured.errors));
  }
  return std::move(captured.output);
}

}  // namespace drover
