// `drover import`.
#include <fmt/format.h>

#include "actors/platform/file.hpp"
#include "config/documents/text_file.hpp"
#include "config/git_url.hpp"
#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/import/draft.hpp"
#include "tools/import/limits.hpp"

namespace drover::cli {
namespace {

using import::Imported;

constexpr int exit_incomplete = 3;
constexpr std::size_t commonest = 10;

Imported import_file(const import::Request& request) {
  return import::import_job(document::read_text_file({request.file}, limits::import_bytes),
                            request);
}

/// As compilers spell it, so that editors can go there.
void name_gaps(const std::string& file, const Imported& imported) {
  for (const auto& [line, what] : imported.gaps) {
    std::fputs(fmt::format("{}:{}: not imported: {}\n", wording::escape(file), line, what).c_str(),
               stderr);
  }
}

/// The file stays with its reader for longer than standard error does.
std::string with_remarks(const Imported& imported) {
  std::string head;
  for (const auto& [title, items] :
       {std::pair{"To do:", &imported.chores}, {"Unlike in Jenkins:", &imported.notes}}) {
    head += items->empty() ? "" : fmt::format("# {}\n", title);
    for (const std::string& item : *items) {
      head += "# - " + wording::escape(item) + "\n";
    }
  }
  return head + imported.job_file;
}

int import_one(const std::string& file, const std::string& source_url) {
  // Jenkins names a job after the folder of its config.xml.
  const fs::path path = fs::absolute(file).lexically_normal();
  const bool is_in_home =
      path.filename() == "config.xml" && path.parent_path().parent_path().filename() == "jobs";
  const Imported imported =
      import_file({file, is_in_home ? path.parent_path().filename().string() : "", source_url});
  print(with_remarks(imported));
  name_gaps(file, imported);
  for (const std::string& note : imported.notes) {
    say("unlike in Jenkins, " + note);
  }
  for (const std::string& chore : imported.chores) {
    say("to do: " + chore);
  }
  return imported.gaps.empty() ? 0 : exit_incomplete;
}

class HomeImport {
 public:
  explicit HomeImport(fs::path into) : into_(std::move(into)) {}

  /// Jobs in a Jenkins folder get its name before theirs.
  void visit(const fs::path& folder, const std::string& prefix, std::size_t depth) {
    const std::set<fs::path> entries(fs::directory_iterator(folder / "jobs"), {});
    for (const fs::path& entry : entries) {
      const std::string name = prefix + entry.filename().string();
      if (fs::is_directory(entry / "jobs") && depth < limits::import_depth &&
          !fs::is_symlink(entry)) {
        visit(entry, name + "-", depth + 1);
      } else if (fs::is_regular_file(entry / "config.xml")) {
        import_job((entry / "config.xml").string(), import::valid_name(name));
      }
    }
  }

  int report() const {
    print(fmt::format("{}: {} came whole, {} in part, and {} not at all\n",
                      wording::count_of(whole_ + partial_ + refused_, "job"), whole_, partial_,
                      refused_));
    print_counts("OBSTACLE", obstacles_, commonest);
    print_counts("TO DO", chores_, chores_.size());
    return whole_ + partial_ == 0 ? exit_failed : partial_ + refused_ > 0 ? exit_incomplete : 0;
  }

 private:
  using Counts = std::map<std::string, std::size_t>;

  void import_job(const std::string& file, const std::string& wish) {
    const auto imported = result_of([&] { return import_file({file}); });
    if (!imported) {
      const std::string why = imported.error().what();
      say(why);
      ++obstacles_[why.substr(why.find(": ", std::min(why.size(), file.size())) + 2)];
      ++refused_;
      return;
    }
    std::string name = wish;
    for (int number = 2; !names_.insert(name).second; ++number) {
      name = fmt::format("{}-{}", wish, number);
    }
    replace_file(into_ / (name + ".yaml"), with_remarks(imported.value()));
    name_gaps(file, imported.value());
    std::set<std::string> kinds;
    std::ranges::transform(imported.value().gaps, std::inserter(kinds, kinds.end()),
                           &import::Gap::what);
    std::ranges::for_each(kinds, [this](const std::string& kind) { ++obstacles_[kind]; });
    std::ranges::for_each(imported.value().chores,
                          [this](const std::string& chore) { ++chores_[chore]; });
    ++(kinds.empty() ? whole_ : partial_);
  }

  static void print_counts(const std::string& heading, const Counts& counts, std::size_t most) {
    std::vector<std::pair<std::string, std::size_t>> rows(counts.begin(), counts.end());
    std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
    rows.resize(std::min(rows.size(), most));
    Table table({"JOBS", heading});
    for (const auto& [what, count] : rows) {
      table.add({std::to_string(count), what});
    }
    print(rows.empty() ? "" : "\n" + table.text());
  }

  fs::path into_;
  std::size_t whole_ = 0;
  std::size_t partial_ = 0;
  std::size_t refused_ = 0;
  std::set<std::string> names_;
  Counts obstacles_;
  Counts chores_;
};

int import_home(const fs::path& home, const fs::path& into) {
  if (!fs::is_directory(home / "jobs")) {
    throw Error(Error::Kind::invalid,
                wording::quote(home.string()) + " has no folder jobs, so it is no home of Jenkins");
  }
  if (fs::exists(into) && !fs::is_empty(into)) {
    throw Error(Error::Kind::conflict,
                wording::quote(into.string()) +
                    " is not empty, and job files there may have been edited; name another");
  }
  fs::create_directories(into);
  HomeImport import(into);
  import.visit(home, "", 0);
  return import.report();
}

}  // namespace

int import_jobs(const Arguments& arguments) {
  const std::string& file = arguments.at("FILE");
  std::string source_url;
  arguments.read("--source", source_url, [](const std::string& url) {
    GitUrl::parse(url);
    return url;
  });
  if (fs::is_directory(file) != arguments.has("--into") ||
      (arguments.has("--into") && !source_url.empty())) {
    throw UsageError("give a file, or Jenkins's home and --into DIR");
  }
  return arguments.has("--into") ? import_home(file, arguments.at("--into"))
                                 : import_one(file, source_url);
}

}  // namespace drover::cli
