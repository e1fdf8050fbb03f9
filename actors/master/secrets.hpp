// What an operator can do with secrets. Nothing here gives a value back. The calls block.
#pragma once

#include "actors/master/sight.hpp"
#include "actors/master/store/values.hpp"

namespace drover {

struct MasterContext;

class Secrets {
 public:
  Secrets(const MasterContext& context, const Sight& sight) : context_(context), sight_(sight) {}

  std::vector<SecretRecord> list() const;
  /// An empty `team` is the caller's own.
  void set(const std::string& team, const std::string& name, const std::string& value) const;
  void remove(const std::string& team, const std::string& name) const;

 private:
  std::string id_of(const std::string& team, const std::string& name) const;

  const MasterContext& context_;
  const Sight& sight_;
};

}  // namespace drover
