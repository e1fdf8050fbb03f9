// The master's side of OpenID Connect's code flow, with PKCE.
//
// Between its two halves the master keeps nothing. Whoever begins gets the PKCE verifier as a
// ticket, and the state and the nonce are hashes of that. So a code is of use only to the tab or
// the terminal that asked for it, and strangers can fill no table.
#pragma once

#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "actors/master/curl.hpp"
#include "config/settings/sign_in_settings.hpp"
#include "messages/farm.hpp"

namespace drover {

/// Any thread may call. The calls block while the provider is asked, and throw Error.
class Provider {
 public:
  struct Beginning {
    std::string url;  ///< For the browser.
    std::string state;
    std::string ticket;
  };

  /// The provider sends the browser back to `return_url`. This only reads the secret's file.
  Provider(SignInSettings settings, std::string return_url);

  const std::string& issuer() const { return settings_.issuer; }

  Beginning begin(bool is_for_terminal);
  /// The session that the person should get.
  TokenRecord finish(const std::string& ticket, const std::string& code);
  /// Why nobody can sign in just now. Empty if the provider answers.
  std::string trouble();

 private:
  struct Endpoints {
    std::string authorization;
    std::string token;
    std::string keys;
    std::string user_info;  ///< May be empty.
    std::chrono::steady_clock::time_point stale_at;
  };

  Endpoints endpoints();
  Endpoints discover() const;
  nlohmann::json ask(const Curl::Call& call) const;
  TokenRecord session_for(const nlohmann::json& claims) const;

  SignInSettings settings_;
  std::string return_url_;
  std::string credentials_;
  StopSignal never_;
  std::mutex probing_;
  std::mutex mutex_;  ///< For the rest.
  Endpoints endpoints_;
  std::string trouble_;
};

}  // namespace drover
