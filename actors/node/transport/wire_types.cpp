#include "actors/node/transport/wire_types.hpp"

#include <caf/all.hpp>

#include "messages/protocol.hpp"

namespace drover {
namespace {

/// CAF's add_message_type also adds a vector and a stream of each type, which triples the code.
template <Wire Message>
void register_type(caf::actor_system_config& config) {
  const auto make = [] { return caf::make_type_erased_value<Message>(); };
  config.type_names_by_rtti.emplace(typeid(Message), Message::wire_name);
  config.value_factories_by_name.emplace(Message::wire_name, make);
  config.value_factories_by_rtti.emplace(typeid(Message), make);
}

template <Wire... Messages>
void register_all(caf::actor_system_config& config, WireList<Messages...>) {
  (register_type<Messages>(config), ...);
}

template <Wire... Messages>
Gate::TypeNames names_of(WireList<Messages...>) {
  return {Messages::wire_name...};
}

}  // namespace

void register_wire_types(caf::actor_system_config& config) {
  register_all(config, MessagesToMaster{} + MessagesToAgent{});
}

const Gate::TypeNames& types_to_master() {
  static const Gate::TypeNames names = names_of(MessagesToMaster{});
  return names;
}

}  // namespace drover
