// What a pipeline or a stage says of itself, besides its steps. Each gives up as a whole, unless it
// takes an Attempt for its items.
#pragma once

#include "tools/import/place.hpp"

namespace drover::import {

/// Runs the translation of one statement, and sees to a failing step if that gives up.
using Attempt = std::function<void(Tokens statement, const std::function<void()>& translate)>;

enum class Agent : std::uint8_t { none, same, own };

/// Sets `labels` and `image` in the keys of the place's stage.
Agent read_agent(const Call& call, Place& place);
void read_environment(const Call& call, Place& place, bool for_steps, const Attempt& attempt);
void read_tools(const Call& call, Place& place);
void read_stage_option(const Call& option, Place& place);
void read_matrix_axes(const Call& axes, Place& place);
void read_matrix_excludes(const Call& excludes, Place& place);

/// It only changes what Jenkins shows, or how it stores its own state.
bool is_cosmetic_option(const std::string& name);

// These are the whole job's. The place's stage holds its defaults.
void read_job_option(const Call& option, Place& place);
void read_parameter(const Call& parameter, Place& place);
void read_trigger(const Call& trigger, Place& place);

// What a config.xml has too.
void add_parameter(const std::string& name, const std::string& value,
                   const std::vector<std::string>& choices, const std::string& description,
                   Draft& draft);
/// Each is a number, or empty or -1 for no limit.
void keep_builds(const std::string& count, const std::string& days, Draft& draft);
void add_schedule(const std::string& lines, Draft& draft);
void follow_jobs(const std::string& names, const std::string& threshold, Draft& draft);

}  // namespace drover::import
