// A real cache and a real prefetch actor on one node, and a keeper's duties, for real JVMs.
#pragma once

#include <doctest/doctest.h>

#include <csignal>

#include "actors/agent/cache/cache_actor.hpp"
#include "actors/jars/class_path_resolver.hpp"
#include "actors/jvm/java_guard.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "actors/node/blocking_call.hpp"
#include "actors/node/runtime.hpp"
#include "actors/prefetch/library.hpp"
#include "actors/prefetch/prefetch_actor.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/jars.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {

class TwoEnds {
 public:
  struct Run : Outcome {
    Traffic traffic;
    JavaLaunch launch;
  };

  explicit TwoEnds(PrefetchMode mode, std::uint64_t cache_limit = gibibyte)
      : cache_limit_(cache_limit),
        prefetch(spawn_prefetch({runtime_.node(), ""}, "agent", library_, mode)) {
    std::signal(SIGIO, SIG_IGN);
    start_cache();
  }

  /// Resolves and uploads a class path, as a client does.
  JavaStep step_for(const std::vector<std::string>& patterns, const std::string& main) {
    ClassPathResolver resolver;
    JavaStep step{.class_path = resolver.resolve(patterns, scratch.path()), .main = main};
    for (const ClassPathFile& file : step.class_path.files) {
      BlobDraft draft(library_->blobs);
      draft.append(read_file(resolver.source_of(file.digest)));
      draft.keep(file.digest);
    }
    return step;
  }

  /// Assigns a new build.
  PrepareJava assign(const JavaStep& step) {
    const AttemptId build{++builds_};
    // In this order, as bytes that are pushed before the hold count for no build.
    caf::anon_send(cache, HoldBlobs{build, {step.class_path}});
    caf::anon_send(prefetch, GrantBlobs{build, {step.class_path}, {step.main}});
    const fs::path folder = scratch / ("step" + std::to_string(builds_));
    return {build, folder.string(), step, current_environment()};
  }

  Result<JavaLaunch> prepare(const PrepareJava& request) {
    return ask<Result<JavaLaunch>>(cache, request);
  }

  /// Calls `meanwhile` again and again while the JVM runs.
  Run execute(
      const PrepareJava& request, const std::function<void()>& meanwhile = [] {}) {
    Run run{.launch = parse_java_launch(write_java_launch(prepare(request).value()))};
    JavaGuard guard;
    guard.add(run.launch);
    REQUIRE(eventually([&] { return !guard.attend().hold; }));
    const File output(request.folder + "/output", O_WRONLY | O_CREAT | O_APPEND);
    Process jvm({.arguments = run.launch.command,
                 .environment = request.environment,
                 .folder = scratch.path(),
                 .output = output.fd(),
                 .errors = output.fd()});
    const auto ended = [&] {
      guard.attend();
      meanwhile();
      return jvm.poll().has_value();
    };
    REQUIRE(eventually(ended, std::chrono::minutes(3)));
    run.status = *jvm.poll();
    run.output = read_file(output.path());
    run.traffic = ask<Traffic>(cache, FinishJava{request.attempt, request.folder});
    caf::anon_send(cache, ReleaseBlobs{request.attempt});
    caf::anon_send(prefetch, RevokeBlobs{request.attempt});
    return run;
  }
  Run execute(const JavaStep& step) { return execute(assign(step)); }

  void disconnect() {
    caf::anon_send(cache, FetchFrom{});
    caf::anon_send(prefetch, CacheGone{});
  }

  void stop_cache() {
    disconnect();
    caf::scoped_actor self(runtime_.node().system);
    stop(cache);
    self->wait_for(cache);
  }

  void start_cache() {
    cache = spawn_class_cache({runtime_.node(), ""}, scratch / "cache", cache_limit_);
    caf::anon_send(cache, FetchFrom{prefetch});
  }

  template <class Handle>
  std::uint64_t figure(const Handle& actor, const char* name) {
    return nlohmann::json::parse(ask<ActorStatus>(actor, GetStatus{}).state).at(name);
  }

  Scratch scratch;

 private:
  template <class Response, class Handle, class Request>
  static Response ask(const Handle& actor, Request request) {
    return try_call<Response>(actor, std::move(request), std::chrono::minutes(1)).value();
  }

  std::shared_ptr<Library> library_ = std::make_shared<Library>(scratch / "store");
  Runtime runtime_{"node", Digest{{1}}};
  std::uint64_t builds_ = 0;
  std::uint64_t cache_limit_;

 public:
  PrefetchActor prefetch;
  ClassCacheActor cache;
};

}  // namespace drover::test
