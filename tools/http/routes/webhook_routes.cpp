#include "tools/http/routes/webhook_routes.hpp"

#include <fmt/format.h>

#include "actors/master/watches.hpp"
#include "actors/platform/meters.hpp"
#include "tools/http/json.hpp"

namespace drover::http {
namespace {

constexpr std::uint64_t webhook_limit = 32 * mebibyte;

/// Nothing in the body is believed, so it is only read for its signature.
class IncomingWebhook final : public Upload {
 public:
  IncomingWebhook(const Farm& farm, const Request& request)
      : farm_(farm), job_(request.captures.at("job")), headers_(request.headers) {
    if (const auto record = result_of([&] { return farm.job(job_); })) {
      has_source_ = record.value().job.source.has_value();
      signature_ = result_of([&] { return farm.watches().signature_for(record.value().job); });
    }
  }

  void append(std::string_view bytes) override {
    if (signature_ && signature_.value()) {
      signature_.value()->add(bytes);
    }
  }

  Response finish() override {
    const std::string refusal = is_from_user() ? "" : fault_in_signature();
    meters().webhooks.add(refusal.empty() ? "taken" : "refused");
    farm_.watches().note_webhook(job_, refusal);
    if (!refusal.empty()) {  // Anyone may ask, so the reason stays out.
      throw Error(Error::Kind::unauthorised,
                  "a webhook needs the job's signature or a user's token; `drover jobs show JOB` "
                  "says what was wrong with the last one");
    }
    if (!has_source_) {
      throw Error(Error::Kind::not_found, R"(there is no job of that name with a "source")");
    }
    return {202};
  }

 private:
  bool is_from_user() const {
    return static_cast<bool>(result_of([this] {
      const TokenRecord caller = identify(headers_, std::bind_front(&Farm::authenticate, &farm_));
      require_role(caller, Role::user, "");
      require_job(caller, job_);
      if (!caller.teams_as(Role::user)->is_whole_farm()) {
        farm_.for_caller(caller, Role::user).job(job_);
      }
    }));
  }

  std::string fault_in_signature() {
    if (!signature_) {
      return signature_.error().what();
    }
    std::optional<Signature>& signature = signature_.value();
    if (!signature) {
      return R"(it had no token of a user who may run the job, which has no "webhook_secret")";
    }
    const auto given = lookup(headers_, signature->header());
    return !given || given->empty()
               ? fmt::format("it had no {}; give the forge the secret", signature->header())
           : signature->matches(*given) ? ""
                                        : "its signature was made with another secret";
  }

  const Farm& farm_;
  std::string job_;
  Headers headers_;
  bool has_source_ = false;
  Result<std::optional<Signature>> signature_;
};

}  // namespace

std::vector<Route> webhook_routes(const Farm& farm) {
  const auto receive = [&farm](const Request& request) {
    return std::make_unique<IncomingWebhook>(farm, request);
  };
  return {{"POST", "/hooks/{job}", anyone, Threads::change, nullptr, webhook_limit, receive,
           Audit::skip}};
}

}  // namespace drover::http
