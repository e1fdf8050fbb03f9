// Reaching into the network of a sandbox or a container.
#pragma once

#include <functional>

#include "actors/platform/file.hpp"

namespace drover {

/// A TCP socket of the network that `enter` joins. That runs in a child, as a process with threads
/// can't enter, and returns whether it could.
Fd socket_inside(const std::function<bool()>& enter);

}  // namespace drover
