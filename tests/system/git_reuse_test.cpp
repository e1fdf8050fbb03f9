// What earlier builds have done to a clone must not show after a git step.
#include <fmt/core.h>

#include "actors/agent/keeper/checkout.hpp"
#include "tests/support/refusal.hpp"
#include "tests/system/git_farm.hpp"

namespace drover::test {
namespace {

/// Prints all that git tracks or knows, in a clone and its submodules.
constexpr auto describe = R"sh(
echo "== ${displaypath-}"
git config --local --list; git for-each-ref --format='%(refname) %(objectname) %(symref)'
git rev-parse --symbolic-full-name HEAD; git log --all --format='%H %P %s'
git ls-files --stage -v --eol; git status --short --untracked-files=no
git ls-files -z | xargs -0 stat -c '%A %N'; git ls-files -z | xargs -0 cksum 2>&1 || true
cd "$(git rev-parse --git-dir)"; cat info/*
find . -name objects -prune -o -name modules -prune -o -name refs -prune -o -name logs -prune \
  -o -printf '%y %p\n' | sort
find objects -path 'objects/info/*' -o -name '*.promisor'
)sh";

/// Each works in a clone and in a submodule, whose repository is $G.
constexpr std::array leftovers{
    "git sparse-checkout set --sparse-index docs",
    "git update-index --skip-worktree file; echo x >file",
    "git update-index --assume-unchanged --split-index file; echo x >file",
    "git config core.autocrlf true; rm file; git checkout file",
    "echo '* eol=crlf' >$G/info/attributes; echo '*' >$G/info/exclude; rm file; git checkout file",
    "git config core.fileMode false; chmod +x file; git config core.symlinks false; rm link; "
    "git checkout link",
    "echo 'exit 1' >$G/hooks/post-checkout; chmod +x $G/hooks/*; git config core.bare true",
    "git remote set-url origin /nowhere; git config url./nowhere.insteadOf file://",
    "git replace HEAD origin/side; git rev-parse HEAD >$G/info/grafts; git reset -q --hard",
    "echo x >file; git stash -q; git branch mine; git tag new; git tag -f v1; git notes add -m x",
    "git update-ref refs/remotes/origin/gone HEAD; git remote set-head origin side",
    "git checkout -q origin/side; echo x >file; touch new; git add new; git commit -qam x; "
    "! git rebase origin/trunk",
    "git checkout -q origin/side; echo x >file; git commit -qam x; ! git merge origin/trunk",
    "git worktree add -q ~/tree$$; git config extensions.worktreeConfig true; git bisect start",
    "git fetch -q --depth 1; git reflog expire --expire=now --all; git gc -q --prune=now",
    "echo ~/part/.git/objects >$G/objects/info/alternates; git repack -qadl",
    "git config remote.origin.promisor true; git repack -qad; "
    "for p in $G/objects/pack/*.pack; do touch ${p%pack}promisor; done",
    "git init -q --separate-git-dir ~/moved$$",
    "mv $G ~/linked$$; ln -s ~/linked$$ $G",
    "rm -r docs file; ln -s ~/repo/docs docs; mkdir -p file/x",
    "find $G -type f -exec sh -c 'for f; do rm $f; echo junk >$f; done' - {} +"};

struct Reuse : Checkout {
  Reuse() {
    shell(R"(cd repo; mkdir docs src; echo a >docs/a; echo b >'src/b c'; ln -s file link
             echo '* text=auto' >.gitattributes; git add .; git commit -qm more
             git clone -q . ../part; git -C ../part branch -q side origin/side
             git submodule -q add ../part lib/part; git commit -qm part)");
    folder.write("describe", describe);
  }

  std::string in_workspace(const std::string& script) {
    return shell(fmt::format("cd '{}'; {}", workspace.string(), script));
  }

  std::string state_after(const Json& step) {
    const Finished run = check_out(step);
    REQUIRE_MESSAGE(run.status == 0, run);
    return in_workspace("sh ~/describe; git submodule -q foreach '. ~/describe'; ls -AR docs lib");
  }

  const Json with_submodules{{"submodules", true}};
};

TEST_CASE_FIXTURE(Reuse, "a used clone is like a fresh one, whatever a build did to it") {
  const std::string fresh = state_after(with_submodules);
  for (const std::string leftover : leftovers) {
    INFO(leftover);
    for (const char* place : {"lib/part", "."}) {
      in_workspace(
          fmt::format("cd {}; G=$(git rev-parse --absolute-git-dir); {}", place, leftover));
    }
    CHECK(state_after(with_submodules) == fresh);
    CHECK(in_workspace("git status --short").empty());
  }
  CHECK(shell("git -C repo status --short").empty());
}

TEST_CASE_FIXTURE(Reuse, "a used clone is like a fresh one, whatever it held before") {
  shell(R"(cd repo; git checkout -qb crlf; echo '* eol=crlf' >.gitattributes; git commit -qam crlf
           git checkout -qb flat; git rm -q lib/part; mkdir -p lib/part; touch lib/part/own
           git add .; git commit -qm flat; git checkout -q trunk)");
  const std::vector<Json> steps{with_submodules, Json::object(),    {{"ref", "crlf"}, {"depth", 1}},
                                with_submodules, {{"ref", "flat"}}, with_submodules};
  std::vector<std::string> fresh;
  for (const Json& step : steps) {
    fs::remove_all(workspace);
    fresh.push_back(state_after(step));
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    CHECK(state_after(steps[i]) == fresh[i]);
  }
}

TEST_CASE_FIXTURE(Reuse, "a git step keeps untracked files, and the times of unchanged ones") {
  state_after(with_submodules);
  const std::string times = "stat -c '%y %i %n' docs/a src/* lib/part/file out lib/part/out";
  const std::string before =
      in_workspace("touch out lib/part/out; touch -d 2001-01-01 docs/a; " + times);
  shell("cd repo; echo 3 >file; git commit -qam three");
  state_after(with_submodules);
  CHECK(in_workspace(times) == before);
  in_workspace("rm -r .git/drover .git/index");
  state_after(with_submodules);
  CHECK(in_workspace(times) == before);
  CHECK(in_workspace("cat file") == "3");
}

TEST_CASE_FIXTURE(Reuse, "a git step doesn't check out a commit that only a build has made") {
  state_after(Json::object());
  const std::string own = in_workspace("git commit -q --allow-empty -m own; git rev-parse HEAD");
  for (const std::string& ref : {own, own.substr(0, 9)}) {
    CHECK(check_out({{"ref", ref}}).output == Mentions{"no branch, tag or commit"});
    CHECK(check_out({{"ref", ref}, {"depth", 1}}).output == Mentions{"no branch, tag or commit"});
  }
}

TEST_CASE_FIXTURE(Reuse, "a git step changes nothing beyond a mount point") {
  // The script runs by itself, in the mount namespace that has the mount.
  const auto step_with_mount_at = [&](const std::string& point, bool submodules = true) {
    GitStep step;
    step.url = "file://" + (folder / "repo").string();
    step.submodules = submodules;
    step.folder = "in";
    std::string command;
    for (const std::string& word :
         drover::Checkout(step, {}, {}, folder.path() / "script", folder.path() / "checkout")
             .command({})) {
      command += " '" + word + "'";
    }
    folder.write("mounted", fmt::format("mkdir -p '{0}'; mount --bind ~/mirror '{0}'\n"
                                        "{1} || echo refused",
                                        point, command));
    return in_workspace("unshare -rm sh -e ~/mounted");
  };
  shell("mkdir mirror; for f in a file config; do echo precious >mirror/$f; done");
  const std::string list = "cd mirror; grep -r . | sort; find . | sort";
  const std::string before = shell(list);
  REQUIRE(check_out({{"folder", "in"}, {"submodules", true}}, "true").status == 0);
  for (const char* point : {"in", "in/.git", "in/.git/objects/pack", "in/.git/a b\\c", "in/docs",
                            "in/.git/modules/lib/part/hooks", "in/lib", "in/lib/part"}) {
    CHECK_MESSAGE(step_with_mount_at(point) == Mentions{"unmount it.\nrefused"}, point);
  }
  in_workspace("rm in/file");
  CHECK(step_with_mount_at("in/file/deep") == Mentions{"unmount it.\nrefused"});
  CHECK(step_with_mount_at("in/lib/part/cache") == Mentions{"Checked out"});
  CHECK(step_with_mount_at("in/lib/part/cache", false) == Mentions{"unmount it.\nrefused"});
  CHECK(step_with_mount_at("in/src/cache") == Mentions{"Checked out"});
  CHECK(shell(list) == before);
}

}  // namespace
}  // namespace drover::test
