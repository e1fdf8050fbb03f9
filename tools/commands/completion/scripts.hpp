// completion.bash and completion.zsh, which the build puts into the program.
#pragma once

#include <string_view>

namespace drover::completion {

std::string_view bash_script();
std::string_view zsh_script();

}  // namespace drover::completion
