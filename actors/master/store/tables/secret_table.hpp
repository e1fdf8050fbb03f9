// Secrets, each sealed under its secret_id() with the key in HOME/secrets.key. So the store alone,
// or a copy of it, gives none away.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "messages/job.hpp"

namespace drover {

/// Makes the key if there is none.
void put_secret(Sql& sql, const fs::path& home, const std::string& id, const std::string& value);
void delete_secret(Sql& sql, const std::string& id);
std::vector<SecretRecord> list_secrets(Sql& sql);

/// `user` says who needs it, as in `job "deploy"`.
void require_secret(Sql& sql, const std::string& id, const std::string& user);
/// Throws an Error that names the first of the job's secrets that is not set.
void require_secrets(Sql& sql, const Job& job);
/// Leaves out any that is missing, or that the key doesn't open.
Variables open_secrets(Sql& sql, const fs::path& home, const std::vector<std::string>& names,
                       const std::string& team = {});

}  // namespace drover
