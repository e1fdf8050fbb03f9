// Jenkins's steps. Each has a row in one of three tables, and one that has none is left out.
#pragma once

#include "tools/import/place.hpp"

namespace drover::import {

using Translation = void (*)(const Call&, Place&);
using Translations = std::map<std::string, Translation, std::less<>>;

constexpr auto endless_approval =
    "an approval waits until it is answered, or until the job's own `timeout`";

void translate_steps(const std::vector<Tokens>& statements, const Place& place);

/// Those that have a block of further steps.
Translations steps_around();
/// Those that fetch, keep and remove files.
Translations steps_with_files();

// What a config.xml has too.

/// Jenkins's lists of Ant patterns.
void keep_artifacts(const std::string& patterns, const Place& place, bool may_be_empty = true);
void keep_tests(const std::string& patterns, bool may_be_empty, const Place& place);
/// Adds to `more` the keys that a git step needs for it. `setting` gives its settings as texts.
void read_git_extension(const std::string& name,
                        const std::function<std::string(const char*)>& setting, Json& more,
                        const Place& place);
/// If it has one, `credential` comes to say so.
std::string without_password(std::string url, std::string& credential);
/// Without "*/" or "origin/".
std::string bare_branch(std::string branch);
std::string git_secret(const std::string& credential, Draft& draft);
void add_git_step(const std::string& url, const std::string& branch, std::string credential,
                  const Json& more, const Place& place);
/// `kind` is a step of withCredentials, such as usernamePassword, and `variables` has its
/// arguments.
void bind_credential(const std::string& kind, const std::string& credential,
                     const std::map<std::string, std::string>& variables, Place& place);
void notify_by_mail(const Json& occasions, const std::vector<std::string>& addresses, Draft& draft);

}  // namespace drover::import
