// Jenkins's steps. Each has a row in one of three tables, and one that has none is left out.
#pragma once

#include "tools/import/place.hpp"

namespace drover::import {

using Translation = void (*)(const Call&, Place&);
using Translations = std::map<std::string, Translation, std::less<>>;

void translate_steps(const std::vector<Tokens>& statements, const Place& place);

/// Those that have a block of further steps.
Translations steps_around();
/// Those that fetch, keep and remove files.
Translations steps_with_files();

// What a config.xml has too.

/// Jenkins's lists of Ant patterns.
void keep_artifacts(const std::string& patterns, const Place& place);
void keep_tests(const std::string& patterns, bool may_be_empty, const Place& place);
/// Without "*/" or "origin/".
std::string bare_branch(std::string branch);
std::string git_secret(const std::string& credential, Draft& draft);
void add_git_step(const std::string& url, const std::string& branch, const std::string& credential,
                  const Json& more, const Place& place);
/// `kind` is a step of withCredentials, such as usernamePassword, and `variables` has its
/// arguments.
void bind_credential(const std::string& kind, const std::string& credential,
                     const std::map<std::string, std::string>& variables, Place& place);
void notify_by_mail(const Json& occasions, const std::vector<std::string>& addresses, Draft& draft);

}  // namespace drover::import
