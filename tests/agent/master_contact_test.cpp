#include "actors/agent/uplink/master_contact.hpp"

#include <doctest/doctest.h>

#include "tests/support/paths.hpp"

namespace drover {
namespace {

TEST_CASE("an agent remembers the masters and the epoch, and shuns an earlier one") {
  const test::Scratch scratch;
  const AgentHome home(scratch / "agent");
  const auto start = [&] {
    const auto enrol = [](const std::string&, const std::string&) {
      return Membership{"", "", {"a", 1}};
    };
    return std::make_unique<MasterContact>(AgentSettings(), home, home.identity("x", enrol),
                                           Signpost());
  };
  auto contact = start();
  contact->admit(Epoch{5});
  contact->learn({"b:1", "a:1", "c:1"});

  contact = start();
  CHECK(contact->ways() == std::vector<Address>{{"b", 1}, {"a", 1}, {"c", 1}});
  CHECK(contact->other_ways() == std::vector<Address>{{"a", 1}, {"c", 1}});
  CHECK_THROWS_WITH(contact->admit(Epoch{4}), "the master at a:1 has lost its lease");
  contact->admit(Epoch{5});

  contact->admit(Epoch{});  // The farm has moved back into a home.
  CHECK(start()->ways().size() == 1);
}

}  // namespace
}  // namespace drover
