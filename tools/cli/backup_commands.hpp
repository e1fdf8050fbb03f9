// `backup` and `restore`, which work on a master's home and not through its API.
#pragma once

#include "tools/cli/command.hpp"

namespace drover::cli {

int take_backup(const Arguments& arguments);
int restore_backup(const Arguments& arguments);

}  // namespace drover::cli
