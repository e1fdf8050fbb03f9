// Which certificate the server presents, and which servers the client trusts.
#pragma once

#include <memory>
#include <optional>

#include "actors/node/tls/certificates.hpp"
#include "actors/platform/file.hpp"

struct ssl_st;
namespace boost::asio::ssl {
class context;
}

namespace drover::http {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

/// Presents the certificate together with its authority's.
TlsContext server_tls(const Credentials& credentials);

/// Presents the operator's chain, except to drover's own clients: they ask for `own`, which their
/// tokens pin, and so need neither a file nor the right host name. Throws Error.
TlsContext operator_tls(const fs::path& chain, const fs::path& key, const TlsContext& own);

/// Checks nothing by itself: ask the next two functions before sending anything.
TlsContext client_tls();

/// Whether the peer has proved to be a master whose authority has this fingerprint.
bool is_master_under(const ssl_st* session, const Digest& authority);

/// Why the system's trust store doesn't vouch for the peer as `host`. Nothing if it does.
std::optional<std::string> distrust_as(const ssl_st* session, const std::string& host);

bool is_ip_address(const std::string& host);

}  // namespace drover::http
