// The master's mirrors of Maven repositories. None of these messages leaves the process.
#pragma once

#include "messages/interface.hpp"
#include "messages/mirror.hpp"
#include "messages/tool.hpp"

namespace drover {

using MirrorActor = Interface<Answers<FindFile, Result<FoundFile>>>;

/// Adds a mirror, or changes it. With another URL it starts empty.
struct PutMirror {
  MirrorRecord mirror;
  bool keeps_teams = false;  ///< Those that it has already, so a new URL opens it to nobody.
};

struct RemoveMirror {
  std::string name;
};

/// Owns the list of mirrors, and supervises them. It answers once a change is in effect.
using MirrorsActor =
    Interface<Answers<PutMirror, Result<Done>>, Answers<RemoveMirror, Result<Done>>>;

}  // namespace drover
