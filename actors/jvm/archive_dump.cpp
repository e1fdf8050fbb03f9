#include "actors/jvm/archive_dump.hpp"

#include <sys/resource.h>

#include "actors/jvm/launch.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr rlim_t cpu_seconds = 300;

void keep_in_background(pid_t process) {
  const rlimit cpu{cpu_seconds, cpu_seconds};
  ::prlimit(process, RLIMIT_CPU, &cpu, nullptr);
  ::setpriority(PRIO_PGRP, static_cast<id_t>(process), 19);
  // Where the kernel shares the processor out between sessions, only a session's niceness counts.
  result_of([&] { File("/proc/" + std::to_string(process) + "/autogroup", O_WRONLY).write("19"); });
}

}  // namespace

ArchiveDump::ArchiveDump(const ArchiveRecipe& recipe, const Paths& paths, PipeWatcher& watcher,
                         std::function<void()> ended) {
  const fs::path folder = paths.archive.parent_path();
  std::vector<std::string> command{recipe.jvm.program.string()};
  command.insert(command.end(), recipe.options.begin(), recipe.options.end());
  command.insert(command.end(),
                 {"-Xshare:dump", "-XX:SharedClassListFile=" + paths.classes.string(),
                  "-XX:SharedArchiveFile=" + paths.archive.string()});
  if (!recipe.is_for_tools() && !shows_security_manager(read_class_list(paths.classes))) {
    command.insert(command.end(),
                   {"-cp", class_path_argument(folder, paths.view, recipe.class_path)});
  }

  Pipe pipe = make_pipe();
  ::fcntl(pipe.read.get(), F_SETFL, O_NONBLOCK);
  process_.emplace(Command{.arguments = command,
                           .environment = recipe.locale,
                           .folder = folder,
                           .output = pipe.write.get()});
  keep_in_background(process_->pid());
  output_ =
      watcher.watch(std::move(pipe.read), [ended = std::move(ended)](const std::string& bytes) {
        if (bytes.empty()) {
          ended();
        }
      });
}

}  // namespace drover
