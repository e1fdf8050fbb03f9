// What an operator can do with secrets. Nothing here gives a value back. The calls block.
#pragma once

#include "actors/master/store/values.hpp"

namespace drover {

struct MasterContext;

class Secrets {
 public:
  explicit Secrets(const MasterContext& context) : context_(context) {}

  std::vector<SecretRecord> list() const;
  void set(const std::string& name, const std::string& value) const;
  void remove(const std::string& name) const;

 private:
  const MasterContext& context_;
};

}  // namespace drover
