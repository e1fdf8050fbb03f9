#include "actors/master/members/hello_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/settings/agent_settings.hpp"
#include "messages/result.hpp"

namespace drover {

void HelloCheck::admit(const Presence& offered) {
  check_offer(offered.labels, offered.executors);
  check_labels(offered.labels);
  if (is_from_copy(offered.ledger)) {
    throw Error(Error::Kind::conflict,
                fmt::format("the name \"{}\" is in use by an agent whose home this one is a "
                            "copy of; start it with an empty home and another --name",
                            name_));
  }
}

void HelloCheck::check_labels(const std::vector<std::string>& labels) const {
  for (const std::string& label : labels) {
    if (!allowed_labels_.empty() && label != name_ &&
        std::ranges::count(allowed_labels_, label) == 0) {
      throw Error(Error::Kind::forbidden,
                  fmt::format("the token that enrolled agent {} doesn't allow the label \"{}\"; "
                              "start it without that label",
                              name_, label));
    }
  }
}

/// An agent never goes back to an earlier ledger. If it seems to, two are taking turns with one
/// identity, and the one that came between is the copy.
bool HelloCheck::is_from_copy(const std::string& ledger) {
  if (ledger == copy_ledger_) {
    return true;
  }
  if (ledger != ledger_ && std::exchange(former_ledger_, ledger_) == ledger) {
    copy_ledger_ = ledger_;
  }
  ledger_ = ledger;
  return false;
}

}  // namespace drover
