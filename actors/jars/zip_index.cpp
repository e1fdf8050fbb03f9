#include "actors/jars/zip_index.hpp"

#include <zlib.h>

#include <algorithm>

#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::string_view local_signature = "PK\3\4";
constexpr std::string_view central_signature = "PK\1\2";
constexpr std::string_view end_signature = "PK\5\6";
constexpr std::string_view end64_signature = "PK\6\6";
constexpr std::string_view locator_signature = "PK\6\7";
constexpr std::size_t local_size = 30;
constexpr std::size_t central_size = 46;
constexpr std::size_t end_size = 22;
constexpr std::size_t end64_size = 56;
constexpr std::size_t locator_size = 20;
constexpr std::size_t longest_comment = 0xffff;
constexpr std::uint64_t directory_limit = 128 * mebibyte;
/// Stands in a 32-bit field whose value is in a zip64 record.
constexpr std::uint64_t see_zip64 = 0xffffffff;

std::uint64_t number(std::string_view bytes, std::size_t at, std::size_t width) {
  if (at + width > bytes.size()) {
    refuse("its zip directory is cut short");
  }
  std::uint64_t value = 0;
  for (std::size_t index = width; index-- > 0;) {
    value = value << 8 | static_cast<std::uint8_t>(bytes[at + index]);
  }
  return value;
}

struct Directory {
  std::uint64_t end = 0;
  std::uint64_t size = 0;
  std::uint64_t stated_begin = 0;  ///< Doesn't count a prefix.

  bool fits() const { return size <= end && stated_begin <= end - size; }
  std::uint64_t begin() const { return end - size; }
  std::uint64_t prefix() const { return begin() - stated_begin; }
};

Directory widen(const File& zip, const Directory& narrow) {
  if (narrow.end < locator_size) {
    return narrow;
  }
  const std::string locator = zip.read_at(narrow.end - locator_size, locator_size);
  if (!locator.starts_with(locator_signature) || number(locator, 8, 8) > narrow.end) {
    return narrow;
  }
  const std::uint64_t at = number(locator, 8, 8);
  const std::string record = zip.read_at(at, end64_size);
  return record.starts_with(end64_signature)
             ? Directory{at, number(record, 40, 8), number(record, 48, 8)}
             : narrow;
}

Directory find_directory(const File& zip) {
  const std::uint64_t size = zip.size();
  const std::uint64_t tail_begin = size - std::min<std::uint64_t>(size, end_size + longest_comment);
  const std::string tail = zip.read_at(tail_begin, size - tail_begin);
  for (std::size_t at = tail.size(); at > 0;) {
    at = tail.rfind(end_signature, at - 1);
    if (at == std::string::npos) {
      break;
    }
    if (at + end_size > tail.size()) {
      continue;
    }
    const Directory found{tail_begin + at, number(tail, at + 12, 4), number(tail, at + 16, 4)};
    if (at + end_size + number(tail, at + 20, 2) == tail.size() ||
        (found.fits() && zip.read_at(found.begin(), 4) == central_signature &&
         zip.read_at(found.prefix(), 4) == local_signature)) {
      return widen(zip, found);
    }
  }
  refuse("it is not a zip file, or its end is missing");
}

void apply_zip64(std::string_view extra, ZipExtent& extent) {
  while (extra.size() >= 4) {
    const std::string_view field = extra.substr(4, number(extra, 2, 2));
    if (number(extra, 0, 2) == 1) {
      std::size_t at = 0;
      for (std::uint64_t* value : {&extent.size, &extent.packed_size, &extent.begin}) {
        if (*value == see_zip64) {
          *value = number(field, std::exchange(at, at + 8), 8);
        }
      }
    }
    extra.remove_prefix(4 + field.size());
  }
}

/// Takes one entry off the front of `rest`.
ZipEntry take_entry(std::string_view& rest) {
  const std::size_t name_size = number(rest, 28, 2);
  const std::size_t extra_size = number(rest, 30, 2);
  const std::size_t record_size = central_size + name_size + extra_size + number(rest, 32, 2);
  if (!rest.starts_with(central_signature) || record_size > rest.size()) {
    refuse("its zip directory is damaged");
  }
  const std::uint64_t method = number(rest, 10, 2);
  if ((number(rest, 8, 2) & 1) != 0 || (method != 0 && method != Z_DEFLATED)) {
    refuse("it is encrypted or compressed in a way that Java can't read");
  }
  ZipEntry entry{std::string(rest.substr(central_size, name_size)),
                 {.begin = number(rest, 42, 4),
                  .packed_size = number(rest, 20, 4),
                  .size = number(rest, 24, 4),
                  .deflated = method == Z_DEFLATED}};
  apply_zip64(rest.substr(central_size + name_size, extra_size), entry.extent);
  rest.remove_prefix(record_size);
  return entry;
}

std::optional<std::string> inflate_exactly(std::string packed, std::uint64_t size) {
  std::string content(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(content.data()),
                  .avail_out = static_cast<uInt>(content.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return whole ? std::optional(std::move(content)) : std::nullopt;
}

}  // namespace

ZipIndex read_zip_index(const File& zip) {
  const Directory directory = find_directory(zip);
  if (!directory.fits()) {
    refuse("its zip directory lies outside the file");
  }
  if (directory.size > directory_limit) {
    throw Error(Error::Kind::too_large, "its zip directory is larger than 128 MiB");
  }
  ZipIndex index{.directory_begin = directory.begin(), .prefix = directory.prefix()};
  const std::string records = zip.read_at(directory.begin(), directory.size);
  for (std::string_view rest = records; rest.size() >= central_size;) {
    ZipEntry& entry = index.entries.emplace_back(take_entry(rest));
    // The JDK opens a jar whose entry points astray, and fails only if that entry is read.
    entry.extent.begin = std::min(entry.extent.begin, directory.stated_begin) + directory.prefix();
  }
  const auto begin_of = [](const ZipEntry& entry) { return entry.extent.begin; };
  if (!std::ranges::is_sorted(index.entries, {}, begin_of)) {
    std::ranges::sort(index.entries, {}, begin_of);
  }
  std::uint64_t end = index.directory_begin;
  for (auto entry = index.entries.rbegin(); entry != index.entries.rend(); ++entry) {
    entry->extent.end = std::exchange(end, entry->extent.begin);
  }
  return index;
}

std::optional<std::string> read_zip_entry(const File& zip, const ZipExtent& extent,
                                          std::uint64_t limit) {
  if (std::max(extent.size, extent.packed_size) > limit) {
    return std::nullopt;
  }
  const std::string header = zip.read_at(extent.begin, local_size);
  if (header.size() < local_size || !header.starts_with(local_signature)) {
    return std::nullopt;
  }
  std::string packed =
      zip.read_at(extent.begin + local_size + number(header, 26, 2) + number(header, 28, 2),
                  extent.packed_size);
  return extent.deflated ? inflate_exactly(std::move(packed), extent.size) : std::move(packed);
}

}  // namespace drover
