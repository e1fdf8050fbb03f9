// `backup` and `restore`, which work on a master's home and not through its API.

#include <fmt/core.h>

#include "actors/master/backup/backup.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {

namespace {

Services services_in(const Arguments& arguments) {
  Services services{.key_file = arguments.find("--key-file").value_or("")};
  arguments.read("--database", services.database, [](const std::string& url) {
    check_database_url(url);
    return url;
  });
  arguments.read("--storage", services.storage,
                 [](const std::string& url) { return BucketUrl::parse(url).text(); });
  check_services(services);
  return services;
}

}  // namespace

int take_backup(const Arguments& arguments) {
  const fs::path home = master_home_in(arguments);
  const std::string& file = arguments.at("FILE");
  for (const Digest& jar : back_up(home, file)) {
    say(fmt::format(
        "the home lacks the jar or file {}; add its job or tool again, and take another backup",
        jar.hex()));
  }
  say(fmt::format("{} is backed up in {}, which holds the farm's keys", home.string(), file));
  return 0;
}

int restore_backup(const Arguments& arguments) {
  const fs::path home = master_home_in(arguments);
  const Restoration restoration =
      restore(arguments.at("FILE"), home, arguments.has("--has-run-since"), services_in(arguments));
  say(fmt::format("{} is restored; running builds lost: {}; queued builds renumbered: {}",
                  home.string(), restoration.running, restoration.queued));
  if (!restoration.has_leapt) {
    say("its master was stopped, so build numbers go on without a gap; if it has run since the "
        "backup, restore again with --has-run-since");
  }
  say("start its master, cancel what is queued and has run since, and then `drover queue resume`");
  return 0;
}

}  // namespace drover::cli
