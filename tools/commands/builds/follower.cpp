#include "tools/commands/builds/follower.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr Duration copy_patience = std::chrono::seconds(10);
constexpr Duration long_silence = std::chrono::seconds(2);
constexpr Duration look_interval = std::chrono::milliseconds(200);
constexpr Duration longest_poll = std::chrono::milliseconds(200);

}  // namespace

void Follower::copy() {
  Backoff backoff(copy_patience);
  download(false, backoff);
}

Json Follower::follow(Duration patience) {
  Backoff backoff(patience);
  download(true, backoff);
  // The result is committed just after the log is sealed.
  for (Duration pause{1};; pause = std::min(2 * pause, longest_poll)) {
    Json build = backoff.persist([&] { return master_.get(path_of(build_)); });
    if (!part_.empty()) {
      return build;
    }
    if (build.at("state") == "finished") {
      if (ByteOffset{build.at("log").at("bytes").get<std::uint64_t>()} > offset_) {
        download(false, backoff);
      }
      return build;
    }
    pause_for(pause);
  }
}

void Follower::download(bool follow, Backoff& backoff) {
  const auto take = [&](std::string_view bytes) {
    backoff.reset();
    if (watcher_ != nullptr) {
      watcher_->hide();
    }
    if (!bytes.empty()) {
      show(bytes);
      last_news_ = Clock::now();
      is_at_line_start_ = bytes.ends_with('\n');
    }
    const bool is_silent = Clock::now() - last_news_ >= long_silence;
    if (follow && (is_silent ||
                   (watcher_ != nullptr && watcher_->is_eager() && Clock::now() >= next_look_))) {
      look_up(is_silent);
    }
    if (watcher_ != nullptr && is_at_line_start_) {
      watcher_->show();
    }
  };
  backoff.persist([&] {
    if (stamps_) {
      stamps_->begin_response();
    }
    master_.download(fmt::format("{}/log?from={}&follow={:d}&timestamps={:d}{}", path_of(build_),
                                 to_number(offset_), follow, stamps_.has_value(), part_),
                     take);
  });
}

void Follower::show(std::string_view bytes) {
  if (stamps_) {
    const StampedLines::Taken taken = stamps_->take(bytes);
    print(taken.text);
    offset_ += taken.log_bytes;
    return;
  }
  while (!bytes.empty()) {
    const std::size_t count = print_some(bytes);
    offset_ += count;
    bytes.remove_prefix(count);
  }
}

void Follower::look_up(bool is_silent) {
  const auto began = Clock::now();
  const Json build = master_.get(path_of(build_));
  next_look_ = Clock::now() + std::max<Clock::duration>(look_interval, 20 * (Clock::now() - began));
  if (watcher_ != nullptr) {
    watcher_->look_at(build);
  }
  if (!is_silent) {
    return;
  }
  const std::string reason = build.at("state") == "finished" ? "" : cell(build.at("why"));
  if (!reason.empty() && reason != last_reason_) {
    say(fmt::format("{} is held up: {}", build_.text(), reason));
  }
  last_reason_ = reason;
  last_news_ = Clock::now();
}

}  // namespace drover::cli
