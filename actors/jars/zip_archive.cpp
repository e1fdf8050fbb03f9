#include "actors/jars/zip_archive.hpp"

#include <sys/stat.h>
#include <zip.h>

#include <algorithm>
#include <memory>
#include <set>
#include <vector>

#include "actors/blobs/blob_store.hpp"
#include "actors/jars/zip_index.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// 1 January 2020, as MS-DOS writes it.
constexpr zip_uint16_t fixed_date = (2020 - 1980) << 9 | 1 << 5 | 1;
constexpr std::size_t class_folder_file_limit = 200'000;
constexpr std::uint64_t unpacked_size_limit = 4 * blob_size_limit;

class ZipFile {
 public:
  ZipFile(fs::path path, int flags) : path_(std::move(path)) {
    int code = 0;
    zip_.reset(zip_open(path_.c_str(), flags, &code));
    if (!zip_) {
      zip_error_t error;
      zip_error_init_with_code(&error, code);
      const std::string why = zip_error_strerror(&error);
      zip_error_fini(&error);
      fail(why);
    }
  }

  zip_t* get() const { return zip_.get(); }

  [[noreturn]] void fail(const std::string& why) const {
    throw Error(Error::Kind::invalid, "cannot use the zip file " + path_.string() + ": " + why);
  }

  zip_uint64_t check(zip_int64_t result) const {
    if (result < 0) {
      fail(zip_strerror(get()));
    }
    return static_cast<zip_uint64_t>(result);
  }

  void put(const std::string& name, zip_source_t* source) const {
    const auto index = source ? zip_file_add(get(), name.c_str(), source, ZIP_FL_OVERWRITE) : -1;
    if (index < 0) {
      zip_source_free(source);
    }
    make_uniform(check(index), S_IFREG | 0644);
  }

  void put_folder(const std::string& name) const {
    make_uniform(check(zip_dir_add(get(), name.c_str(), 0)), S_IFDIR | 0755);
  }

  void close() {
    check(zip_close(get()));
    std::ignore = zip_.release();
  }

 private:
  void make_uniform(zip_uint64_t index, mode_t mode) const {
    check(zip_file_set_external_attributes(get(), index, 0, ZIP_OPSYS_UNIX, mode << 16));
    check(zip_file_set_dostime(get(), index, 0, fixed_date, 0));
  }

  fs::path path_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
};

class FolderPacker {
 public:
  FolderPacker(const ZipFile& archive, fs::path root) : archive_(archive), root_(std::move(root)) {}

  void add_below(const std::string& prefix) {
    const fs::path real = fs::canonical(root_ / prefix);
    if (!ancestors_.insert(real).second) {
      return;  // A link leads back up.
    }
    std::vector<fs::path> children(fs::directory_iterator(real), {});
    std::ranges::sort(children, {}, [](const fs::path& path) { return path.string(); });
    for (const fs::path& child : children) {
      const std::string name = prefix + child.filename().string();
      boost::system::error_code dangling;
      const fs::file_status status = fs::status(child, dangling);
      if (fs::is_directory(status)) {
        count(0);
        archive_.put_folder(name);
        add_below(name + "/");
      } else if (fs::is_regular_file(status)) {
        count(File(child, O_RDONLY).size());
        archive_.put(name, zip_source_file(archive_.get(), child.c_str(), 0, 0));
      }
    }
    ancestors_.erase(real);
  }

 private:
  void count(std::uint64_t size) {
    bytes_ += size;
    if (++files_ > class_folder_file_limit || bytes_ > blob_size_limit) {
      throw Error(Error::Kind::too_large,
                  "it holds more than 200,000 files or 2 GiB; name a folder of classes only");
    }
  }

  const ZipFile& archive_;
  fs::path root_;
  std::set<fs::path> ancestors_;
  std::size_t files_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

void zip_folder(const fs::path& folder, const fs::path& zip) {
  ZipFile archive(zip, ZIP_CREATE | ZIP_TRUNCATE);
  FolderPacker(archive, folder).add_below("");
  archive.close();
  if (!fs::exists(zip)) {
    // libzip writes no archive that has no entries. Such a one is a bare end record.
    replace_file(zip, "PK\5\6" + std::string(18, '\0'));
  }
}

void copy_zip_with_entry(const fs::path& zip, const fs::path& copy, const std::string& name,
                         std::string_view content) {
  const File source(zip, O_RDONLY);
  const File target(copy, O_WRONLY | O_CREAT | O_TRUNC);
  // Unlike the JDK, libzip finds no zip behind a prefix.
  for (std::uint64_t at = read_zip_index(source).prefix; at < source.size(); at += mebibyte) {
    target.write(source.read_at(at, mebibyte));
  }
  ZipFile archive(copy, 0);
  archive.put(name, zip_source_buffer(archive.get(), content.data(), content.size(), 0));
  archive.close();
}

void unzip(const fs::path& zip, const fs::path& folder) {
  const ZipFile archive(zip, ZIP_RDONLY);
  const zip_uint64_t entries = archive.check(zip_get_num_entries(archive.get(), 0));
  if (entries > class_folder_file_limit) {
    archive.fail("it holds more than 200,000 files");
  }
  fs::create_directories(folder);
  std::string block(64 * kibibyte, '\0');
  std::uint64_t unpacked = 0;
  for (zip_uint64_t index = 0; index < entries; ++index) {
    const char* raw_name = zip_get_name(archive.get(), index, ZIP_FL_ENC_RAW);
    const std::string name = raw_name ? raw_name : "";
    const bool is_folder = name.ends_with('/');
    if (!is_plain_path(std::string_view(name).substr(0, name.size() - (is_folder ? 1 : 0)))) {
      archive.fail("an entry's name leads outside its folder");
    }
    fs::create_directories((folder / name).parent_path());
    if (is_folder) {
      continue;
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
        zip_fopen_index(archive.get(), index, 0), zip_fclose);
    archive.check(entry ? 0 : -1);
    const File file(folder / name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    while (const auto count = archive.check(zip_fread(entry.get(), block.data(), block.size()))) {
      unpacked += count;
      if (unpacked > unpacked_size_limit) {
        archive.fail("it unpacks to more than 8 GiB");
      }
      file.write(std::string_view(block).substr(0, count));
    }
  }
}

}  // namespace drover
