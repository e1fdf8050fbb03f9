// Gives a route's handler the farm as the request's caller may see it.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

using FarmHandler = std::function<Response(const Farm&, const Request&)>;

/// For a table of routes: `const Binding to(farm)`, and then `to(handler)`. The farm must outlive
/// the routes, and what a handler is given lasts as long as its response.
class Binding {
 public:
  explicit Binding(const Farm& farm) : farm_(farm) {}

  std::function<Response(const Request&)> operator()(FarmHandler handler) const;

 private:
  const Farm& farm_;
};

/// Makes `needed` last as long as the response's stream, if it has one.
Response keeping(std::shared_ptr<const void> needed, Response response);

}  // namespace drover::http
