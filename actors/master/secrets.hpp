// What an operator can do with secrets. Nothing here gives a value back. The calls block.
#pragma once

#include "actors/master/state/database.hpp"
#include "actors/master/state/secret_table.hpp"

namespace drover {

class Secrets {
 public:
  Secrets(Database& database, fs::path home) : database_(database), home_(std::move(home)) {}

  std::vector<SecretRecord> list() const { return database_.read(list_secrets); }
  void set(const std::string& name, const std::string& value) const {
    commit([&](Sql& sql) { put_secret(sql, home_, name, value); });
  }
  void remove(const std::string& name) const {
    commit([&](Sql& sql) { delete_secret(sql, name); });
  }

 private:
  void commit(const Database::Change& change) const { database_.commit({change}).front().value(); }

  Database& database_;
  fs::path home_;
};

}  // namespace drover
