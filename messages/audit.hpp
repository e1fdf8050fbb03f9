// What the audit log keeps.
#pragma once

#include <string>

#include "messages/ids.hpp"
#include "messages/team.hpp"

namespace drover {

/// One change that somebody made. It holds names and numbers, and never a value.
struct AuditEntry {
  std::uint64_t id = 0;  ///< Given by the store.
  Timestamp time;
  std::string who;     ///< A token's name, or a person's.
  std::string deed;    ///< "POST /api/v1/jobs/service/builds"
  std::string detail;  ///< "build 12"
  Teams teams;         ///< Those for which it acted.
};

}  // namespace drover
