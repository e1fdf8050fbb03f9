#include "tools/http/routes/binding.hpp"

namespace drover::http {

std::function<Response(const Request&)> Binding::operator()(FarmHandler handler) const {
  return [&whole = farm_, handler = std::move(handler)](const Request& request) {
    const auto farm = std::make_shared<const Farm>(whole.for_caller(request.caller, request.role));
    return keeping(farm, handler(*farm, request));
  };
}

Response keeping(std::shared_ptr<const void> needed, Response response) {
  if (Stream* const stream = response.stream.get()) {
    using Both = std::pair<std::shared_ptr<const void>, std::shared_ptr<Stream>>;
    response.stream = {std::make_shared<Both>(std::move(needed), response.stream), stream};
  }
  return response;
}

}  // namespace drover::http
