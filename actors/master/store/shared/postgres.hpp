// One connection to PostgreSQL, for one thread at a time. It is made when it is first needed, and
// again after any failure. No call waits for ever: each throws an `unavailable` Error instead.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "messages/ids.hpp"

struct pg_conn;

namespace drover {

class Postgres {
 public:
  /// A null is an empty text.
  using Columns = std::vector<std::string>;
  using Take = std::function<void(Columns)>;

  /// `patience` is for each silence of the server.
  Postgres(std::string url, Duration patience);

  /// One statement, in one round trip. Rows are handed over as they arrive.
  void each(const std::string& statement, const Columns& values, const Take& take);
  std::vector<Columns> run(const std::string& statement, const Columns& values = {});

  /// Returns the one before.
  Duration change_patience(Duration patience) { return std::exchange(patience_, patience); }
  bool is_connected() const { return connection_ != nullptr; }
  /// The server then rolls back an open transaction, and frees its locks.
  void disconnect() { connection_.reset(); }

 private:
  void connect();
  void exchange(const std::string& statement, const Columns& values, const Take& take);
  void await(short events) const;
  void check(bool is_well) const;

  std::string url_;
  Duration patience_;
  std::shared_ptr<pg_conn> connection_;
};

}  // namespace drover
