#include "actors/classes/java_guard.hpp"

#include <unistd.h>

#include <tuple>

#include "actors/classes/layout.hpp"
#include "actors/platform/watcher.hpp"
#include "messages/ids.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view launch_format = "drover java launch 1";
constexpr std::uint64_t slice_size = 8 * mebibyte;
/// A cache that restarts forgets what it was asked.
constexpr auto ask_interval = 1s;

/// Takes fields off a text in which each is its length, a colon and its bytes.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  static std::string of(std::string_view value) {
    return std::to_string(value.size()) + ":" + std::string(value);
  }

  std::string text() {
    const std::size_t colon = rest_.find(':');
    const std::size_t size = to_number(rest_.substr(0, colon));
    require(colon != std::string_view::npos && size < rest_.size() - colon);
    const std::string_view value = rest_.substr(colon + 1, size);
    rest_.remove_prefix(colon + 1 + size);
    return std::string(value);
  }
  std::uint32_t number() { return to_number(text()); }

  static void require(bool condition) {
    if (!condition) {
      throw Error(Error::Kind::invalid, "a java step's launch is damaged or of another version");
    }
  }

 private:
  static std::uint32_t to_number(std::string_view digits) {
    require(!digits.empty() && digits.size() < 10 &&
            digits.find_first_not_of("0123456789") == std::string_view::npos);
    return static_cast<std::uint32_t>(std::stoul(std::string(digits)));
  }

  std::string_view rest_;
};

}  // namespace

std::string write_java_launch(const JavaLaunch& launch) {
  std::string text = Fields::of(launch_format) + Fields::of(launch.folder);
  text += Fields::of(std::to_string(launch.command.size()));
  for (const std::string& argument : launch.command) {
    text += Fields::of(argument);
  }
  text += Fields::of(std::to_string(launch.placeholders.size()));
  for (const auto& [path, jar_folder, jar] : launch.placeholders) {
    text += Fields::of(path) + Fields::of(jar_folder) + Fields::of(std::to_string(jar));
  }
  return text;
}

JavaLaunch parse_java_launch(const std::string& text) {
  Fields fields(text);
  Fields::require(fields.text() == launch_format);
  JavaLaunch launch{.folder = fields.text()};
  for (auto count = fields.number(); count > 0; --count) {
    launch.command.push_back(fields.text());
  }
  for (auto count = fields.number(); count > 0; --count) {
    launch.placeholders.push_back({fields.text(), fields.text(), fields.number()});
  }
  return launch;
}

JavaGuard::Clock::duration JavaGuard::safe_patience() {
  const auto setting =
      attempt([] { return std::stoi(read_file("/proc/sys/fs/lease-break-time")); });
  const Clock::duration break_time = setting && setting.value() > 0 ? setting.value() * 1s : 45s;
  return break_time / 2;
}

void JavaGuard::add(const JavaLaunch& launch) {
  for (const Placeholder& placeholder : launch.placeholders) {
    Guarded guarded{placeholder, launch.folder, File(placeholder.path, O_RDWR)};
    if (::fcntl(guarded.file.fd(), F_SETLEASE, F_WRLCK) != 0) {
      guarded.hold_from = Clock::now();  // Nothing would stop a reader, so the jar must come first.
    }
    guarded_.push_back(std::move(guarded));
  }
}

JavaGuard::Advice JavaGuard::attend() {
  Advice advice;
  guarded_.remove_if([&](Guarded& guarded) {
    if (!guarded.hold_from) {
      if (::fcntl(guarded.file.fd(), F_GETLEASE) == F_WRLCK) {
        return false;
      }
      guarded.hold_from = Clock::now() + patience_;
    }
    // What fails, as on a full disk, is tried again: the opener must not see half a jar.
    if (const auto done = attempt([&] { return advance(guarded); }); done && done.value()) {
      ::fcntl(guarded.file.fd(), F_SETLEASE, F_UNLCK);
      return true;
    }
    advice.waiting = true;
    advice.hold = advice.hold || Clock::now() >= *guarded.hold_from;
    return false;
  });
  return advice;
}

bool JavaGuard::advance(Guarded& guarded) {
  const fs::path jar_folder = guarded.placeholder.jar_folder;
  if (fs::exists(jar_folder / layout::whole)) {
    const File data(jar_folder / layout::data, O_RDONLY);
    const std::string slice = data.read_at(guarded.filled, slice_size);
    guarded.file.write_at(guarded.filled, slice);
    guarded.filled += slice.size();
    fs::last_write_time(guarded.file.path(), layout::jar_time);
    return guarded.filled >= data.size();
  }
  if (fs::exists(guarded.step_folder / layout::failure)) {
    guarded.file.resize(0);
    return true;
  }
  if (Clock::now() >= guarded.ask_at) {
    guarded.ask_at = Clock::now() + ask_interval;
    const Fd requests = open_named_pipe(guarded.step_folder / layout::requests, O_RDWR);
    const std::string request = layout::Record{.tag = guarded.placeholder.jar}.encode();
    std::ignore = ::write(requests.get(), request.data(), request.size());
  }
  return false;
}

}  // namespace drover
