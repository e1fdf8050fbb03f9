# The shells' scripts go into the program as they are.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS completion.bash completion.zsh)
file(READ completion.bash bash)
file(READ completion.zsh zsh)
file(CONFIGURE OUTPUT scripts.cpp @ONLY CONTENT [[
#include "tools/commands/completion/scripts.hpp"
std::string_view drover::completion::bash_script() { return R"script(@bash@)script"; }
std::string_view drover::completion::zsh_script() { return R"script(@zsh@)script"; }
]])
target_sources(drover_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/scripts.cpp)
