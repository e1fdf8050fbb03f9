// The spawner actor: sees to it that every host in the store is tended, and shows how they do.
#pragma once

#include <string>

namespace drover {

class Fleet;
struct Node;

/// It is listed below `parent`, but the node supervises it: it needs the cluster port, which opens
/// only once the master's other actors are ready. The fleet must outlive the node's actors.
void start_spawner(Node& node, const std::string& parent, Fleet& fleet);

}  // namespace drover
