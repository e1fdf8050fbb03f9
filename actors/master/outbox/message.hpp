// Puts a build's end into words. Refs, subjects, names and reasons are anyone's text, and stay text
// in a chat's markup and in a mail's headers.
#pragma once

#include "messages/build.hpp"

namespace drover {

/// All that a message tells.
struct Story {
  BuildRecord build;  ///< With its stages.
  bool is_fixed = false;
  std::vector<std::string> failed_tests;  ///< The first few.
  std::vector<Change> changes;            ///< Since the last success, newest first.
  std::string link;
};

/// One sentence, in the markup that Slack, Mattermost and their like share.
std::string chat_text(const Story& story);

/// The entry's addresses, and those of the authors that are fit to use.
std::vector<std::string> recipients_of(const Notification& notification, const Story& story);

/// With its headers, as SMTP carries it. `id` makes a repeat recognisable.
std::string mail_text(const Story& story, const std::string& from,
                      const std::vector<std::string>& recipients, std::uint64_t id);

/// For a forge's status.
std::string status_text(const BuildRecord& build);

}  // namespace drover
