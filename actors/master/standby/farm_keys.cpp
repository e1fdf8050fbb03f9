#include "actors/master/standby/farm_keys.hpp"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "actors/master/spawn/ssh_client.hpp"
#include "actors/master/store/shared_store.hpp"
#include "config/documents/text_file.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::array key_files{"authority.pem", "secrets.key", "ssh/key", "ssh/key.pub"};
constexpr auto purpose = "the farm's keys";
constexpr std::size_t shortest_key = 16;

}  // namespace

FarmKeys::FarmKeys(const fs::path& key_file, bool may_make) : file_(key_file) {
  if (!fs::exists(file_) && !may_make) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("there is no key file {}; copy the one that the farm's first master has",
                    file_.string()));
  }
  if (!fs::exists(file_)) {
    create_folder_durably(fs::absolute(file_).parent_path(), 0700);
    replace_file_durably(fs::absolute(file_), random_hex(32) + "\n", 0600);
  }
  const std::string text =
      boost::trim_copy(document::read_text_file({file_.string()}, 4 * kibibyte));
  if (text.size() < shortest_key) {
    throw Error(Error::Kind::invalid,
                fmt::format("the key file {} must hold at least {} characters", file_.string(),
                            shortest_key));
  }
  key_ = sha256(text);
}

std::string FarmKeys::seal_from(const fs::path& home) const {
  make_secrets_key(home);
  result_of([&] { SshClient(home / "ssh").public_key(); });  // The master may have no ssh-keygen.
  nlohmann::json keys;
  for (const char* name : key_files) {
    if (const auto key = read_file_if_exists(home / name)) {
      keys[name] = *key;
    }
  }
  return boost::algorithm::hex(seal(key_, purpose, keys.dump()));
}

bool FarmKeys::open_into(const fs::path& home, const std::string& sealed) const {
  const auto opened = unseal(key_, purpose, boost::algorithm::unhex(sealed));
  if (!opened) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} is not the key file of the farm in the database; copy the one that "
                            "its first master has",
                            file_.string()));
  }
  const Variables keys = nlohmann::json::parse(*opened);
  if (const auto own = read_file_if_exists(home / key_files[0]);
      own && *own != keys.at(key_files[0])) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} belongs to another farm than the database; check both",
                            home.string()));
  }
  for (const char* name : key_files) {
    if (keys.contains(name) && read_file_if_exists(home / name) != keys.at(name)) {
      create_folder_durably((home / name).parent_path(), 0700);
      replace_file_durably(home / name, keys.at(name), 0600);
    }
  }
  return keys.size() == key_files.size();
}

}  // namespace drover
