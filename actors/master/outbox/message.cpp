#include "actors/master/outbox/message.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t chat_changes = 5;
constexpr std::size_t mail_changes = 50;
constexpr std::size_t chat_item_bytes = 120;
constexpr std::size_t mail_item_bytes = 400;  ///< Two fit in a line of SMTP.

using Quote = std::string (*)(const std::string&);

std::string shortened(const std::string& text, std::size_t limit) {
  const std::string safe = wording::escape(text);
  return safe.size() <= limit ? safe : std::string(wording::cut_text(safe, limit)) + "...";
}

std::string for_mail(const std::string& text) { return shortened(text, mail_item_bytes); }

/// In a code span nothing is markup or a mention, but for what Slack has in angle brackets.
std::string for_chat(const std::string& text) {
  std::string span = shortened(text, chat_item_bytes);
  for (const auto& [sign, stand_in] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"`", "'"}}) {
    boost::replace_all(span, sign, stand_in);
  }
  return "`" + span + "`";
}

/// As "shop #12 on main failed in stage test".
std::string headline(const Story& story, Quote quote) {
  const BuildRecord& build = story.build;
  const BuildResult result = build.outcome->result;
  const auto stage = std::ranges::find_if(build.stages, [&](const StageView& one) {
    return one.result == result || (one.result && one.may_fail && has_failed(*one.result) &&
                                    result == BuildResult::unstable);
  });
  const bool names_stage =
      build.has_stages && result != BuildResult::success && stage != build.stages.end();
  return fmt::format("{} #{}{} {}{}", build.name.job, build.name.number,
                     build.ref().empty() ? "" : " on " + quote(short_name_of(build.ref())),
                     story.is_fixed ? "is fixed" : verb_for(result),
                     names_stage ? " in stage " + quote(stage->name) : "");
}

std::vector<std::string> list_of(std::vector<std::string> first, std::size_t total) {
  if (total > first.size()) {
    first.push_back(fmt::format("and {} more", total - first.size()));
  }
  return first;
}

std::vector<std::string> tests_in(const Story& story, Quote quote) {
  std::vector<std::string> names;
  std::ranges::transform(story.failed_tests, std::back_inserter(names), quote);
  return list_of(names, names.empty() ? 0 : story.build.tests().failed);
}

std::vector<std::string> changes_in(const Story& story, std::size_t limit, Quote quote) {
  std::vector<std::string> lines;
  for (const Change& change : story.changes) {
    if (lines.size() < limit) {
      lines.push_back(fmt::format("{:.10} {} by {}", change.commit, quote(change.subject),
                                  quote(change.author)));
    }
  }
  return list_of(lines, story.changes.size());
}

/// RFC 2047, for all that isn't short and plain ASCII.
std::string header_text(std::string_view text) {
  constexpr std::size_t word_bytes = 39;
  constexpr std::size_t longest_plain = 900;
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (std::ranges::all_of(text, is_ascii) && text.find("=?") == std::string_view::npos &&
      text.size() < longest_plain) {
    return std::string(text);
  }
  std::vector<std::string> words;
  while (!text.empty()) {
    const std::string_view part = wording::cut_text(text, word_bytes);
    const std::vector<unsigned char> bytes(part.begin(), part.end());
    std::array<unsigned char, 2 * word_bytes> encoded{};
    const int size =
        ::EVP_EncodeBlock(encoded.data(), bytes.data(), static_cast<int>(bytes.size()));
    words.push_back("=?UTF-8?B?" + std::string(encoded.begin(), encoded.begin() + size) + "?=");
    text.remove_prefix(part.size());
  }
  return fmt::format("{}", fmt::join(words, "\n "));
}

}  // namespace

std::string chat_text(const Story& story) {
  const std::string& why = story.build.outcome->why;
  const auto part = [](const char* words, const std::vector<std::string>& items) {
    return items.empty() ? "" : fmt::format("; {}: {}", words, fmt::join(items, ", "));
  };
  return fmt::format(
      "{}{}{}{}; see {}", headline(story, for_chat), why.empty() ? "" : ": " + for_chat(why),
      part("failed tests", tests_in(story, for_chat)),
      part("commits since the last success", changes_in(story, chat_changes, for_chat)),
      story.link);
}

std::vector<std::string> recipients_of(const Notification& notification, const Story& story) {
  std::vector<std::string> recipients = notification.email;
  // Anyone can open a pull request, and give a commit any author.
  if (notification.authors && !story.build.is_from_fork()) {
    for (const Change& change : story.changes) {
      if (recipients.size() < notification.email.size() + limits::recipients &&
          std::ranges::count(recipients, change.email) == 0 &&
          result_of([&] { check_mail_address(change.email); })) {
        recipients.push_back(change.email);
      }
    }
  }
  return recipients;
}

std::string mail_text(const Story& story, const std::string& from,
                      const std::vector<std::string>& recipients, std::uint64_t id) {
  const BuildRecord& build = story.build;
  const std::string& why = build.outcome->why;
  const auto part = [](const char* words, const std::vector<std::string>& items) {
    return items.empty() ? "" : fmt::format("\n{}:\n  {}\n", words, fmt::join(items, "\n  "));
  };
  const std::string title = headline(story, for_mail);
  const std::string text = fmt::format(
      "From: drover <{}>\nTo: {}\nSubject: {}\nDate: {:%a, %d %b %Y %H:%M:%S} +0000\n"
      "Message-ID: <{}.{}.{}>\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n"
      "{}.\n{}\n{}\n{}{}",
      from, fmt::join(recipients, ",\n "), header_text(title),
      fmt::gmtime(std::chrono::system_clock::to_time_t(build.finished_at.value())),
      build.finished_at->time_since_epoch().count(), id, from, title,
      why.empty() ? "" : "Why: " + for_mail(why) + "\n", story.link,
      part("Failed tests", tests_in(story, for_mail)),
      part("Commits since the last success", changes_in(story, mail_changes, for_mail)));
  return boost::replace_all_copy(text, "\n", "\r\n");
}

std::string status_text(const BuildRecord& build) {
  const std::string name = fmt::format("Build {} ", build.name.number);
  if (!build.outcome) {
    return name + (build.lacks_approval() ? "waits for an approval" : "is under way");
  }
  const Duration took = *build.finished_at - build.started_at.value_or(*build.finished_at);
  return name + std::string(verb_for(build.outcome->result)) +
         (build.outcome->why.empty() ? " in " + describe_duration(took)
                                     : ": " + build.outcome->why);
}

}  // namespace drover
