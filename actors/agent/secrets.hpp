// How a build's secrets get from the agent to the steps without touching the agent's disk.
#pragma once

#include "actors/platform/file.hpp"
#include "messages/job.hpp"

namespace drover {

/// A file in memory, for the keeper's standard input: NAME=VALUE and a zero byte for each.
Fd secrets_for_keeper(const Variables& secrets);
/// Reads such a file, and leaves /dev/null in its place.
Variables take_secrets_from(int descriptor);

/// A java step's command passes through a file, so there a stand-in takes each secret's place. It
/// has zero bytes, which no parameter can forge.
Variables stand_ins_for(const std::vector<std::string>& names);
std::string with_secrets(std::string argument, const Variables& secrets);

}  // namespace drover
