// Tokens, of which only hashes are stored. They are random, so a plain hash is enough.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/farm.hpp"

namespace drover {

/// Throws Error unless its name is sound and its limits fit its role.
void check_token(const TokenRecord& record);
/// Tokens that have expired make room for it, if there is none.
void add_token(Sql& sql, const TokenRecord& record, const std::string& token);
/// False if there is none of that name.
bool delete_token(Sql& sql, const std::string& name);
void end_session(Sql& sql, const std::string& token);
/// Nothing if it has expired.
std::optional<TokenRecord> find_token(Sql& sql, const std::string& token);
std::vector<TokenRecord> list_tokens(Sql& sql);

}  // namespace drover
