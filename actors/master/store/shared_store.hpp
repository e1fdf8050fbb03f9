// The store as masters share it in PostgreSQL, with the lease that says whose it is.
//
// A master works on a copy in its home. It runs each group of changes there, sends the rows that
// they touched in one statement, and commits its copy only once the database has. So a far database
// costs one round trip for a group, and none for a read. A standby follows those rows.
//
// Each object is one connection, for one thread at a time. Every call blocks, and throws Error.
#pragma once

#include <memory>
#include <optional>

#include "actors/master/store/values.hpp"
#include "actors/platform/file.hpp"
#include "messages/lease.hpp"

namespace drover {

class Postgres;

struct SharedFarm {
  Epoch epoch{};
  std::string holder;      ///< A master's name. Empty if the lease has been given up.
  std::uint64_t beat = 0;  ///< Rises for as long as the holder lives.
  std::uint64_t commit = 0;
  std::size_t version = 0;  ///< Of the store.
  std::string storage;
  std::string sealed_keys;
};

/// Unless the home has one. A farm in a database needs it before its first secret.
void make_secrets_key(const fs::path& home);

class SharedStore {
 public:
  SharedStore(const std::string& url, Duration patience);
  ~SharedStore();

  /// Nothing if the database has no farm yet.
  std::optional<SharedFarm> look();
  SharedFarm require_farm();
  /// As look(), and keeps other masters from founding one for as long as this object lives.
  std::optional<SharedFarm> look_to_found();
  /// Puts the store in `file` there. Only the farm's storage and keys are used.
  void found(const SharedFarm& farm, const fs::path& file);

  /// Brings the copy in `file` up to `farm` or later. The first call replaces whatever is there.
  void follow(const SharedFarm& farm, const fs::path& file);

  /// Nothing if the holder has shown life since `seen`, unless this is `by_force`.
  std::optional<SharedFarm> take_lease(const SharedFarm& seen, const std::string& name,
                                       bool by_force = false);
  /// After take_lease(): completes the copy, and migrates both it and the database.
  void adopt(const SharedFarm& taken, const fs::path& file);
  /// Atomic. False if another master has the lease. After a failure the rows may be there or not.
  bool write(const std::vector<SharedRow>& rows);
  void replace_keys(const std::string& sealed_keys);

  /// False if another master has the lease.
  bool renew_lease(Epoch epoch);
  void give_up_lease(Epoch epoch);
  /// Notes that this master is there, and lists all that have been there lately.
  std::vector<MasterRecord> meet(const MasterRecord& self);

 private:
  void copy_rows(std::size_t version, std::uint64_t after, const fs::path& file);
  bool write_once(const std::vector<SharedRow>& rows);
  void write_whole(const fs::path& file);
  std::optional<SharedFarm> read_farm(const std::string& statement,
                                      const std::vector<std::string>& values = {});

  std::unique_ptr<Postgres> server_;
  bool has_tables_ = false;
  std::optional<SharedFarm> copied_;  ///< What the copy has.
  Epoch epoch_{};
  std::uint64_t tried_commit_ = 0;
  std::uint64_t made_commit_ = 0;
};

}  // namespace drover
