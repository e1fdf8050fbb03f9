// How a master's HTTP port is reached. `address` is the one that it has bound.
#pragma once

#include "actors/node/tls/certificates.hpp"
#include "config/settings/master_settings.hpp"
#include "tools/http/client/client.hpp"
#include "tools/http/tls.hpp"

namespace drover::cli {

/// For other machines, which know a master on every interface by its host name.
http::Url url_for(const MasterSettings& settings, const Address& address);
http::Url local_url_for(const MasterSettings& settings, const Address& address);
/// Null if it speaks plain HTTP.
http::TlsContext tls_for(const MasterSettings& settings, const Credentials& credentials);

}  // namespace drover::cli
