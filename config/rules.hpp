// What names and values may be. Each check throws an Error that states the rule.
#pragma once

#include <string_view>

#include "messages/job.hpp"
#include "messages/team.hpp"

namespace drover {

/// For jobs, agents and tokens: safe as a file name and in a URL. `what` is "job", for example.
void check_name(std::string_view what, std::string_view name);
void check_teams(const Teams& teams);
void check_label(std::string_view label);
/// For a short text that people read. `what` is "a step's name", for example.
void check_title(std::string_view what, std::string_view title);
void check_choice(const std::string& name, const Parameter& parameter, const std::string& value);
/// For parameters and `env`: names, values, count and total size.
void check_variables(std::string_view what, const Variables& variables);
void check_glob(const std::string& glob);
/// The message doesn't repeat the name, which may be the secret itself.
void check_name_of_secret(const std::string& name);
/// For a bare address, which can stand in a header and in SMTP's commands as it is.
void check_mail_address(const std::string& address);

/// For one argument of a program.
void check_argument(std::string_view argument);
/// That an agent can lay it out below one folder, without leaving that folder or writing twice.
void check_class_path(const ClassPath& class_path);

/// The job's defaults with `given` laid over them. An unknown name or choice is refused.
Variables fill_parameters(const Job& job, const Variables& given);

/// What stands between "${" and "}" for a tool's folder. No environment holds it.
std::string tool_variable(const std::string& tool);

/// Replaces ${NAME} for each name in `variables`, and leaves all other text as it is. Throws Error
/// if that makes the text too long for an argument.
std::string expand_variables(std::string_view text, const Variables& variables);

}  // namespace drover
