#include "actors/agent/secrets.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <sstream>

namespace drover {
namespace {

std::string stand_in_for(const std::string& name) { return '\0' + name + '\0'; }

}  // namespace

Fd secrets_for_keeper(const Variables& secrets) {
  std::string text;
  for (const auto& [name, value] : secrets) {
    text.append(name).append("=").append(value).push_back('\0');
  }
  return memory_file(text);
}

Variables take_secrets_from(int descriptor) {
  std::stringstream text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = ::read(descriptor, block.data(), block.size())) > 0;) {
    text.write(block.data(), count);
  }
  ::dup2(File("/dev/null", O_RDONLY).fd(), descriptor);

  Variables secrets;
  for (std::string name; std::getline(text, name, '=');) {
    std::getline(text, secrets[name], '\0');
  }
  if (!secrets.empty()) {
    ::prctl(PR_SET_DUMPABLE, 0);  // A core file would hold them.
  }
  return secrets;
}

Variables stand_ins_for(const std::vector<std::string>& names) {
  Variables stand_ins;
  for (const std::string& name : names) {
    stand_ins[name] = stand_in_for(name);
  }
  return stand_ins;
}

std::string with_secrets(std::string argument, const Variables& secrets) {
  for (auto at = argument.find('\0'); at != std::string::npos; at = argument.find('\0', at)) {
    const std::string name = argument.c_str() + at + 1;
    const std::string& value = secrets.at(name);
    argument.replace(at, stand_in_for(name).size(), value);
    at += value.size();
  }
  return argument;
}

}  // namespace drover
