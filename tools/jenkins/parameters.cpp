#include "tools/jenkins/parameters.hpp"

namespace drover::jenkins {
namespace {

/// A choice's value is a string too.
Object value_of(const std::string& name, const std::string& value) {
  return {"hudson.model.StringParameterValue", {{"name", name}, {"value", value}}};
}

Object definition_of(const std::string& name, const Parameter& parameter) {
  const bool is_choice = !parameter.choices.empty();
  Object object{is_choice ? "hudson.model.ChoiceParameterDefinition"
                          : "hudson.model.StringParameterDefinition",
                {{"name", name},
                 {"type", is_choice ? "ChoiceParameterDefinition" : "StringParameterDefinition"},
                 {"description", parameter.description},
                 {"defaultParameterValue", value_of(name, parameter.default_value)}}};
  if (is_choice) {
    object.brief.push_back({"choices", List(parameter.choices.begin(), parameter.choices.end())});
  }
  return object;
}

}  // namespace

List parameter_definitions(const Job& job) {
  List definitions;
  for (const auto& [name, parameter] : job.parameters) {
    definitions.emplace_back(definition_of(name, parameter));
  }
  return definitions.empty() ? List()
                             : List{Object{"hudson.model.ParametersDefinitionProperty",
                                           {{"parameterDefinitions", definitions}}}};
}

List parameter_values(const Variables& parameters) {
  List values;
  for (const auto& [name, value] : parameters) {
    values.emplace_back(value_of(name, value));
  }
  return values.empty() ? List()
                        : List{Object{"hudson.model.ParametersAction", {{"parameters", values}}}};
}

}  // namespace drover::jenkins
