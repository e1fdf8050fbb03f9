#include "actors/streams/artifacts/archive.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <future>

#include "actors/platform/hash.hpp"
#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/numbers.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

Error damaged_archive(const std::string& how) {
  return {Error::Kind::conflict, "the archive is damaged: " + how};
}

std::string read_exactly(const File& file, std::uint64_t offset, std::uint64_t count) {
  std::string bytes = file.read_at(std::min(offset, archive::size_limit), count);
  if (bytes.size() < count) {
    throw damaged_archive("it is cut short");
  }
  return bytes;
}

void require_format(const File& file, std::string_view format) {
  if (file.read_at(0, format.size()) != format) {
    throw damaged_archive("it has an unknown format, perhaps a newer drover's");
  }
}

Artifact read_entry(const File& file, std::uint64_t offset) {
  const std::string head = read_exactly(file, offset, archive::head_size);
  const auto number = [&](std::size_t index) {
    return decode_number(head.substr(index * number_size, number_size));
  };
  if (number(0) > limits::path_bytes || number(1) > archive::bytes_limit) {
    throw damaged_archive("a path or a file is longer than any may be");
  }
  Artifact artifact{.path = read_exactly(file, offset + head.size(), number(0)),
                    .size = number(1),
                    .is_executable = number(2) == 1,
                    .offset = offset + head.size() + number(0)};
  std::ranges::copy(read_exactly(file, artifact.offset + artifact.size, archive::sum_size),
                    artifact.digest.bytes.begin());
  return artifact;
}

std::string read_block(const File& file, const Artifact& artifact, std::uint64_t from) {
  return read_exactly(file, artifact.offset + from,
                      std::min(archive::block_size, artifact.size - from));
}

Digest digest_of(const File& file, const Artifact& artifact) {
  Sha256 sum;
  for (std::uint64_t from = 0; from < artifact.size; from += archive::block_size) {
    sum.add(read_block(file, artifact, from));
  }
  return {sum.finish()};
}

}  // namespace

std::optional<Digest> verify_archive(const fs::path& file, bool needs_digest) {
  const auto opened = File::open_if_exists(file);
  if (!opened) {
    throw damaged_archive("its file has gone");
  }
  require_format(*opened, archive::format);
  auto whole = std::async(needs_digest ? std::launch::async : std::launch::deferred,
                          [&] { return Digest{sha256_of(*opened)}; });
  std::string contents(archive::contents_format);
  std::string previous;
  archive::Totals totals;
  for (std::uint64_t offset = archive::format.size(), end = opened->size(); offset < end;) {
    const Artifact artifact = read_entry(*opened, offset);
    totals.add(artifact.path, artifact.size);
    if (!is_artifact_path(artifact.path) || artifact.path <= previous) {
      throw damaged_archive(
          fmt::format("the path {} is not allowed there", wording::quote(artifact.path)));
    }
    if (artifact.digest != archive::withdrawn) {
      if (digest_of(*opened, artifact) != artifact.digest) {
        throw damaged_archive(
            fmt::format("{} doesn't match its SHA-256", wording::quote(artifact.path)));
      }
      contents += encode_number(offset);
    }
    previous = artifact.path;
    offset = artifact.offset + artifact.size + archive::sum_size;
  }
  replace_file(contents_beside(file), contents);
  return needs_digest ? std::optional(whole.get()) : std::nullopt;
}

std::vector<Artifact> entries_of(const File& file) {
  require_format(file, archive::format);
  std::vector<Artifact> entries;
  for (std::uint64_t offset = archive::format.size(), end = file.size(); offset < end;) {
    Artifact artifact = read_entry(file, offset);
    offset = artifact.offset + artifact.size + archive::sum_size;
    if (artifact.digest != archive::withdrawn) {
      entries.push_back(std::move(artifact));
    }
  }
  return entries;
}

Archive::Archive(const fs::path& file)
    : contents_(File::open_if_exists(contents_beside(file))), file_(File::open_if_exists(file)) {
  if (contents_ && file_) {
    require_format(*contents_, archive::contents_format);
    count_ = (contents_->size() - archive::contents_format.size()) / number_size;
  }
}

Artifact Archive::at(std::uint64_t index) const {
  const std::uint64_t place = archive::contents_format.size() + index * number_size;
  return read_entry(*file_, decode_number(read_exactly(*contents_, place, number_size)));
}

std::optional<Artifact> Archive::find(std::string_view path) const {
  for (std::uint64_t low = 0, high = count_; low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    Artifact artifact = at(middle);
    if (artifact.path == path) {
      return artifact;
    }
    if (artifact.path < path) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

std::string Archive::read(const Artifact& artifact, std::uint64_t from) const {
  return read_block(*file_, artifact, from);
}

}  // namespace drover
