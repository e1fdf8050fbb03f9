#include "config/jobs/container_schema.hpp"

#include "config/image_reference.hpp"
#include "config/jobs/value_shapes.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

using namespace shapes;
using enum Presence;

/// One that has a variable is checked when its stage starts.
void check_image(const std::string& image) {
  if (image.find("${") == std::string::npos || image.size() > limits::image_bytes) {
    full_image_reference(image);
  }
}

void check_names_differ(const Field& field, const std::vector<Service>& services) {
  for (const Service& service : services) {
    if (std::ranges::count(services, service.name, &Service::name) > 1) {
      field.refuse("two services are named " + service.name);
    }
  }
}

}  // namespace

Shape<std::string> image_shape() {
  return text([](const std::string& image) {
    if (!image.empty()) {
      check_image(image);
    }
  });
}

Shape<std::vector<Service>> services_shape() {
  // clang-format off
  const auto service = object<Service>({
    {"name", &Service::name, name_of_a("service"), required, "The host name under which steps reach it."},
    {"image", &Service::image, text(check_image), required, "Its OCI image."},
    {"env", &Service::environment, variables(), optional, "Its variables. A value may use ${NAME}."},
    {"command", &Service::command, list(text(check_argument), limits::words_of_a_service), optional,
     "Arguments in place of the image's own."},
    {"ready", &Service::ready, text(check_argument), optional,
     "A shell command in its container. Steps start once that succeeds."}});
  // clang-format on
  return list(service, limits::services).checked(check_names_differ);
}

void check_container(const Field& field, const Work& work) {
  if (work.steps.empty()) {  // It has only the defaults of its stages.
    return;
  }
  if (work.image.empty() && !work.services.empty()) {
    field.refuse(R"(services share the network of the steps' container, so give an "image" too)");
  }
  if (!work.image.empty() && !work.steps_of_kind<JavaStep>().empty()) {
    field.refuse(R"(a java step uses the agent's JVM, and so can't go with an "image"; run java )"
                 "from an sh step");
  }
}

}  // namespace drover
