// The audit log. It keeps the latest entries, each of a bounded size.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/audit.hpp"

namespace drover {

constexpr std::uint64_t audit_entry_limit = 1'000'000;

void add_audit_entry(Sql& sql, const AuditEntry& entry, std::uint64_t kept = audit_entry_limit);
/// Newest first.
std::vector<AuditEntry> list_audit_entries(Sql& sql, std::optional<std::uint64_t> before,
                                           std::size_t limit, const Teams& teams = {});

}  // namespace drover
