#include "actors/master/secrets.hpp"

#include "actors/master/farm_calls.hpp"
#include "config/rules.hpp"

namespace drover {

using namespace farm_calls;

std::vector<SecretRecord> Secrets::list() const {
  auto secrets = context_.database.read(store::ListSecrets{});
  std::erase_if(secrets,
                [this](const SecretRecord& one) { return !sight_.teams().admits(one.team); });
  return secrets;
}

std::string Secrets::id_of(const std::string& team, const std::string& name) const {
  check_variables("secret", {{name, ""}});
  return secret_id(sight_.own_team(team), name);
}

void Secrets::set(const std::string& team, const std::string& name,
                  const std::string& value) const {
  commit(context_, store::PutSecret{context_.settings.home, id_of(team, name), value});
}

void Secrets::remove(const std::string& team, const std::string& name) const {
  commit(context_, store::RemoveSecret{id_of(team, name)});
}

}  // namespace drover
