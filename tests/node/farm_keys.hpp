// The keys of a small farm, for tests of the transport.
#pragma once

#include <optional>

#include "actors/node/tls/certificates.hpp"
#include "messages/result.hpp"

namespace drover::test {

struct FarmKeys {
  Credentials enrol(const std::string& name) const {
    const std::string key = make_key();
    return {key, authority.issue_to_agent(name, make_certificate_request(key, name)),
            authority.certificate()};
  }

  Authority authority = Authority::create();
  Credentials master_keys = authority.issue_to_master({"farm.example"});
  Credentials agent_keys = enrol("linux-1");
};

/// Whether `work` throws an Error of this kind that has these words in it.
template <class Work>
bool fails_with(Error::Kind kind, const std::string& words, Work work) {
  const auto outcome = result_of([&] { work(); });
  return !outcome && outcome.error().kind() == kind &&
         std::string(outcome.error().what()).find(words) != std::string::npos;
}

}  // namespace drover::test
