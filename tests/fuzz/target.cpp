// libFuzzer's entry points. FUZZ_TARGET picks the target, whose seeds are written to the folder
// FUZZ_CORPUS, and which works in FUZZ_SCRATCH. With no target, the program lists them.
#include "tests/fuzz/target.hpp"

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "messages/result.hpp"

namespace drover::fuzz {
namespace {

Target chosen;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void write_seeds(const fs::path& corpus) {
  for (std::size_t index = 0; index < chosen.seeds.size(); ++index) {
    chosen.feed(chosen.seeds[index]);  // A seed that is refused has fallen behind its format.
    replace_file(corpus / ("seed-" + std::to_string(index)), chosen.seeds[index]);
  }
}

void choose(const std::string& name) {
  for (const auto& group :
       {class_targets(), config_targets(), import_targets(), launcher_targets(), name_targets(),
        output_targets(), peer_targets(), request_targets(), storage_targets()}) {
    for (const Target& target : group) {
      if (name.empty()) {
        std::cout << target.name << '\n';
      } else if (target.name == name) {
        chosen = target;
      }
    }
  }
  if (name.empty()) {
    std::exit(EXIT_SUCCESS);
  }
  require(chosen.name == name, "FUZZ_TARGET names a target");
  if (const fs::path corpus = variable("FUZZ_CORPUS"); !corpus.empty()) {
    write_seeds(corpus);
  }
}

}  // namespace

void require(bool is_kept, std::string_view promise) {
  if (!is_kept) {
    std::cerr << "Not so: " << promise << '\n';
    std::abort();
  }
}

std::pair<std::string, std::string> halves(std::string_view input) {
  const std::string first(input.substr(0, input.find(cut)));
  return {first, std::string(input.substr(std::min(input.size(), first.size() + cut.size())))};
}

void if_accepted(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& refusal) {
    require(*refusal.what() != '\0', "a refusal gives its reason");
  }
}

const fs::path& scratch() {
  static const fs::path folder = variable("FUZZ_SCRATCH");
  require(!folder.empty(), "FUZZ_SCRATCH names a folder");
  return folder;
}

fs::path file_with(std::string_view content, const fs::path& name) {
  const File file(scratch() / name, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(content);
  return file.path();
}

}  // namespace drover::fuzz

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  // tools/dev/fuzz limits the processor time. On this other signal libFuzzer ends in good order.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  drover::fuzz::choose(drover::fuzz::variable("FUZZ_TARGET"));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace drover::fuzz;
  if_accepted([&] { chosen.feed({reinterpret_cast<const char*>(bytes), size}); });
  return 0;
}
