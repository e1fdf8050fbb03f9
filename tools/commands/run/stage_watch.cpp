#include "tools/commands/run/stage_watch.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/input.hpp"
#include "tools/console/words.hpp"

namespace drover::cli {

namespace {

bool is_terminal(int descriptor) { return ::isatty(descriptor) == 1; }

std::string progress_of(const Json& stages) {
  std::size_t done = 0;
  std::size_t failed = 0;
  std::vector<std::string> running;
  std::vector<std::string> queued;
  for (const Json& stage : stages) {
    const std::string name = cell(stage.at("name"));
    done += stage.at("state") == "finished" ? 1 : 0;
    failed += stage.at("result") == "failure" || stage.at("result") == "timeout" ||
                      stage.at("result") == "lost"
                  ? 1
                  : 0;
    if (stage.at("state") == "running") {
      running.push_back(
          fmt::format("{} {}s", name, stage.at("duration_ms").get<std::int64_t>() / 1000));
    } else if (stage.at("state") == "queued" || !stage.at("question").is_null()) {
      queued.push_back(name);
    }
  }
  const auto part = [](const char* words, const std::vector<std::string>& names) {
    return names.empty() ? "" : fmt::format("; {} {}", words, fmt::join(names, ", "));
  };
  return fmt::format("[{} of {} stages done{}{}{}]", done, stages.size(),
                     failed > 0 ? fmt::format(", {} failed", failed) : "", part("running", running),
                     part("waiting", queued));
}

}  // namespace

bool StageWatch::is_eager() const {
  return is_alone_ || !approved_.empty() || is_terminal(STDERR_FILENO);
}

void StageWatch::look_at(const Json& build) {
  // An answer that is meant for a stage must not approve the commit of a fork.
  for (const Json& stage :
       build.value("asks_for_commit", false) ? Json::array() : build.at("stages")) {
    if (const std::string name = stage.at("name");
        !stage.at("question").is_null() && answered_.insert(name).second) {
      hide();
      answer(name_in(build), name, stage.at("question"));
    }
  }
  line_ = progress_of(build.at("stages"));
}

void StageWatch::answer(const BuildName& build, const std::string& stage,
                        const std::string& question) {
  bool is_given = std::ranges::any_of(approved_, [&](const std::string& name) {
    return name == stage || name == stage.substr(0, stage.find('['));
  });
  if (!is_given && !approved_.empty()) {
    say(fmt::format("--approve names {}, but not {}", fmt::join(approved_, ", "), stage));
  }
  if (!is_given && !is_alone_) {
    return say(fmt::format(
        "stage {} asks: {} `drover {}` lets it run, and `reject` in its place refuses", stage,
        question,
        console::join_words({"approve", build.job, std::to_string(build.number), stage})));
  }
  if (!is_given && is_terminal(STDIN_FILENO) && is_terminal(STDERR_FILENO)) {
    is_given = is_confirmed(fmt::format("stage {} asks: {}", stage, question));
  } else if (!is_given) {
    say(fmt::format("nobody is here to approve stage {}, so it is rejected; `{}` would let it run",
                    stage, console::join_words({"--approve", stage})));
  }
  const auto told = result_of([&] {
    master_.tell("POST", path_of(build) + (is_given ? "/approve" : "/reject"),
                 http::json_text({{"stage", stage}}));
  });
  if (!told && told.error().kind() == Error::Kind::unavailable) {
    answered_.erase(stage);
  } else if (!told) {
    say(told.error().what());
  }
}

void StageWatch::hide() {
  if (std::exchange(is_shown_, false)) {
    show_progress("");
  }
}

void StageWatch::show() {
  winsize size{};
  if (!line_.empty() && ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
    // A line that wraps can't be taken back.
    show_progress(line_.substr(0, size.ws_col > 0 ? size.ws_col - 1U : 79));
    is_shown_ = true;
  }
}

}  // namespace drover::cli
