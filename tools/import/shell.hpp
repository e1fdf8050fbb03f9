// Groovy pastes a value into a script before the shell reads it. A job file's script must ask the
// shell for the value instead, in a way that suits the quotes around that place.
#pragma once

#include "actors/platform/process.hpp"
#include "tools/import/values.hpp"

namespace drover::import {

/// Gives up where the shell would read the variable differently from its pasted value.
std::string script_of(const Text& text, const Scope& scope, Draft& draft);

/// As one word, with its variables expanded.
std::string shell_word(const Text& text);
using drover::shell_word;

/// With these lines first, or after a line that names a shell. Gives up on any other interpreter.
std::string with_prologue(const std::vector<std::string>& lines, std::string script);

/// One script that does what these `sh` steps do one after another. Gives up if they are not.
std::string joined_script(const Json& steps);

}  // namespace drover::import
