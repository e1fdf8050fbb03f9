// Runs git on the master, for one repository. It never prompts, and the credentials reach no disk
// and no command line. The calls block, and throw an Error with git's own words.
#pragma once

#include "actors/platform/capture.hpp"
#include "messages/triggers.hpp"

namespace drover {

/// All of a repository's refs at one moment. A tag stands for what it points to.
struct Listing {
  Heads heads;
  std::string default_branch;  ///< Its full name. Empty if there is none.
  Digest digest;               ///< The same for the same refs.

  /// From `git ls-remote --symref`. It leaves out refs whose names can't be shown.
  static Listing parse(std::string_view text);

  /// Empty if there is no such ref.
  std::string head_of(const std::string& ref) const;
};

class Git {
 public:
  /// `credentials` are a private key, USER:PASSWORD, a token, or empty.
  Git(std::string url, const std::string& credentials, const StopSignal& stop);

  const std::string& url() const { return url_; }

  Listing list_refs() const;

  /// What it prints, cut off at the limit.
  std::string run(const std::vector<std::string>& arguments, const CaptureLimits& limits,
                  std::string_view input = {}) const;

 private:
  void configure(const std::string& key, const std::string& value);
  void use_key(std::string key);
  void use_password(const std::string& credentials);

  std::string url_;
  const StopSignal& stop_;
  Environment environment_ = current_environment();
  Fd key_;
};

}  // namespace drover
