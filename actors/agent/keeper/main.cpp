// `drover keeper FOLDER` as a program of its own. Every build starts a keeper, and loading the
// libraries that only the rest of drover needs would be the larger part of an empty build's cost.
#include "actors/agent/agent_node.hpp"

int main(int count, char** values) { return count == 3 ? drover::run_keeper(values[2]) : 2; }
