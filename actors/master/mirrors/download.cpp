#include "actors/master/mirrors/download.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "actors/jars/zip_index.hpp"
#include "actors/platform/checksums.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t opening_size = 4 * kibibyte;

/// Ends a try. An Error does too, and counts as an outage if its kind is `unavailable`.
struct Refusal {
  std::string why;
  std::optional<Duration> retry_after;
  bool is_outage = false;
};

std::string header(const Curl::Answer& answer, const std::string& name) {
  return answer.headers.contains(name) ? answer.headers.at(name) : "";
}

bool is_missing(const Curl::Answer& answer) { return answer.status == 404 || answer.status == 410; }

void require_success(const Curl::Answer& answer, bool has_credentials) {
  const long status = answer.status;
  const std::string why = fmt::format("upstream answers {}", status);
  if (status == 401 || status == 403) {
    throw Refusal{why + (has_credentials ? "; check the secret in the mirror's --credentials"
                                         : "; add the mirror again with --credentials")};
  }
  if (status == 408 || status == 429 || status >= 500) {
    throw Refusal{why, answer.wait, true};
  }
  if (status != 200) {
    throw Refusal{why};
  }
}

/// A checksum file may have the file's name before or after the sum. Empty if it holds none.
std::string sum_in(const std::string& text, std::size_t length) {
  const auto is_digit = [](char letter) {
    return std::isxdigit(static_cast<unsigned char>(letter));
  };
  for (auto begin = text.begin(); begin != text.end();) {
    const auto end = std::find_if_not(begin, text.end(), is_digit);
    if (static_cast<std::size_t>(end - begin) == length) {
      return boost::to_lower_copy(std::string(begin, end));
    }
    begin = std::find_if(end, text.end(), is_digit);
  }
  return "";
}

/// False if the repository has no checksum for the file.
bool verify_sum(const UpstreamServer& upstream, const std::string& path, const Curl::Answer& answer,
                const File& file) {
  for (const char* kind : {"sha1", "sha256"}) {
    // Central and Artifactory send it along, which saves a request.
    std::string given = header(answer, fmt::format("x-checksum-{}", kind));
    if (given.empty()) {
      const auto keep = [&](std::string_view bytes) {
        given += bytes;
        if (given.size() > opening_size) {
          throw Error(Error::Kind::invalid, fmt::format("its .{} file is no checksum", kind));
        }
      };
      const Curl::Answer sum =
          upstream.curl.get({upstream.url + escape_path(path) + "." + kind, upstream.credentials,
                             keep, upstream.is_abandoned});
      if (is_missing(sum) || sum.status == 403) {  // A bucket refuses what it doesn't have.
        continue;
      }
      require_success(sum, !upstream.credentials.empty());
    }
    const std::string actual = checksum_of(file, kind);
    if (sum_in(given, actual.size()) != actual) {
      throw Refusal{
          fmt::format("what upstream sent fails its {} checksum, so it is not kept", kind),
          Duration{}};
    }
    return true;
  }
  return false;
}

void check_form(const std::string& path, const File& file) {
  const std::string opening = boost::to_lower_copy(boost::trim_copy(file.read_at(0, opening_size)));
  const bool is_page = opening.starts_with("<!doctype html") || opening.starts_with("<html");
  const bool is_zip = path.ends_with(".jar") || path.ends_with(".war") || path.ends_with(".zip");
  const auto ends_with = [&](std::string_view element) {
    const std::uint64_t from = file.size() - std::min<std::uint64_t>(file.size(), opening_size);
    return file.read_at(from, opening_size).find(element) != std::string::npos;
  };
  if ((is_page && !path.ends_with(".html")) ||
      (is_zip && !result_of([&] { read_zip_index(file); })) ||
      (path.ends_with(".pom") && !ends_with("</project") && !ends_with("</model")) ||
      (path.ends_with("/maven-metadata.xml") && !ends_with("metadata"))) {
    throw Refusal{"upstream has no checksum for it, and sent something else or only a part",
                  Duration{}};
  }
}

BlobRef fetch(const UpstreamServer& upstream, const std::string& path, BlobStore& store) {
  BlobDraft draft(store);
  const Curl::Answer answer = upstream.curl.get(
      {upstream.url + escape_path(path), upstream.credentials,
       [&](std::string_view bytes) { draft.append(bytes); }, upstream.is_abandoned});
  if (is_missing(answer)) {
    return nullptr;
  }
  require_success(answer, !upstream.credentials.empty());
  if (!verify_sum(upstream, path, answer, draft.file())) {
    check_form(path, draft.file());
  }
  return draft.keep();
}

}  // namespace

Download download(const UpstreamServer& upstream, const std::string& path, BlobStore& store) {
  try {
    return {fetch(upstream, path, store)};
  } catch (const Refusal& refusal) {
    return {nullptr, refusal.why, refusal.retry_after, refusal.is_outage};
  } catch (const Error& error) {
    const bool is_lasting = error.kind() != Error::Kind::unavailable;
    return {nullptr, error.what(), is_lasting ? std::nullopt : std::optional(Duration{}),
            !is_lasting};
  } catch (const std::exception& error) {
    return {nullptr, error.what()};
  }
}

std::string checked_mirror_url(const std::string& url) {
  const auto refuse = [](const std::string& fault) {
    throw Error(Error::Kind::invalid, "a mirror's URL " + fault);
  };
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = boost::to_lower_copy(url.substr(0, scheme_end));
  const std::string rest = scheme_end == std::string::npos ? "" : url.substr(scheme_end + 3);
  const std::string host = rest.substr(0, rest.find('/'));
  if (host.find('@') != std::string::npos) {
    refuse("must hold no user or password; set them as a secret, and name it with --credentials");
  }
  if (url.size() > limits::url_bytes) {
    refuse(fmt::format("may have {} bytes at most", limits::url_bytes));
  }
  const bool is_remote = (scheme == "http" || scheme == "https") && !host.empty();
  if (!is_remote && !(scheme == "file" && rest.starts_with('/'))) {
    refuse("begins with https://, http:// or file:///, unlike " + wording::quote(url));
  }
  if (!wording::is_printable(url) || url.find_first_of(" ?#") != std::string::npos) {
    refuse("must hold no space, \"?\" or \"#\"");
  }
  return scheme + "://" + rest + (rest.ends_with('/') ? "" : "/");
}

}  // namespace drover
