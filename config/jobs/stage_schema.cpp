#include "config/jobs/stage_schema.hpp"

#include <fmt/format.h>

#include "config/jobs/value_shapes.hpp"
#include "config/jobs/work_schema.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/stages/condition.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {

namespace {

using namespace shapes;
using enum Presence;

void check_stage_name(const std::string& name) {
  check_title("a stage's name", name);
  if (name.find_first_of("[]/") != std::string::npos || name.starts_with('-') ||
      name.starts_with(' ') || name.ends_with(' ')) {
    throw Error(Error::Kind::invalid,
                wording::quote(name) + R"( can't be a stage's name; leave out "[", "]" and "/", )"
                                       R"(a "-" at its start, and spaces at either end)");
  }
}

std::vector<Axis> read_matrix(const Field& field) {
  static const auto values = distinct(one_or_many(title("a value in a matrix"), limits::stages));
  std::vector<Axis> axes;
  for (const Field& part :
       field.is_list() ? field.items(limits::matrix_axes) : std::vector{field}) {
    for (const Field& member : part.members()) {
      check_variable(field, member, "");
      if (std::ranges::count(axes, member.key(), &Axis::name) > 0) {
        member.refuse("the matrix has this variable twice");
      }
      axes.push_back({member.key(), values.read(member)});
      if (axes.size() > limits::matrix_axes) {
        field.refuse(fmt::format("a matrix may have {} variables at most", limits::matrix_axes));
      }
      if (axes.back().values.empty()) {
        member.refuse("it has no values, so the matrix is empty");
      }
    }
  }
  if (axes.empty()) {
    field.refuse("the matrix is empty; give it variables, as in {JDK: [17, 21]}");
  }
  return axes;
}

/// A definition sorts its keys, so there a matrix is a list with an object for each variable.
Shape<std::vector<Axis>> matrix() {
  return {read_matrix,
          R"("type": ["object", "array"],
             "additionalProperties": {"type": ["array", "string", "number", "boolean"]})",
          [](const std::vector<Axis>& axes) {
            Json written = Json::array();
            for (const Axis& axis : axes) {
              written.push_back(Json::object({{axis.name, axis.values}}));
            }
            return written;
          }};
}

/// A definition holds it only if the stage has set it, so that it stays apart from a default.
Key<Stage> overriding(const Key<Work>& key) {
  Key<Stage> own = key.in<Stage>();
  own.read = [key](const Field& field, Stage& stage) {
    key.read(field, stage);
    stage.own_keys.emplace(key.name);
  };
  own.write = [key](const Stage& stage) {
    return stage.own_keys.contains(std::string(key.name)) ? key.write(stage) : Json();
  };
  return own;
}

Keys<Stage> stage_keys(JobForm form) {
  const auto stages = maybe(distinct(one_or_many(text(), limits::stages)));
  const auto variable = text([](const std::string& name) {
    check_variables("outputs", {{name, ""}});
  });
  // clang-format off
  Keys<Stage> keys{
    {"name", &Stage::name, text(check_stage_name), required, "What commands and other stages call it."},
    {"needs", &Stage::needs, stages, optional,
     "The stages that must end first. By default, the one before it; [] starts it at once."},
    {"run_on", &Stage::run_on, choice<RunOn>(), optional,
     "Whether it runs when all its needs have passed, when one has failed, or always."},
    {"when", &Stage::when, text([](const std::string& value) { Condition::parse(value); }), optional,
     R"(A condition on variables, such as TARGET == "main" && !SKIP.)"},
    {"matrix", &Stage::matrix, matrix(), optional,
     "Variables and their values. It runs once for each combination."},
    {"exclude", &Stage::exclude, list(variables(), limits::stages), optional,
     "Combinations that the matrix leaves out."},
    {"fail_fast", &Stage::fail_fast, boolean(), optional,
     "A failure cancels the matrix's other stages."},
    {"allow_failure", &Stage::allow_failure, boolean(), optional,
     "Its failure counts as passed, and makes the build unstable."},
    {"outputs", &Stage::outputs, distinct(one_or_many(variable, limits::outputs_of_a_stage)), optional,
     "The variables that it hands on, from NAME=VALUE lines in the file $STAGE_OUTPUT."},
    {"inputs", &Stage::inputs, stages, optional,
     "The stages whose artifacts are put in its workspace. By default, all that it needs."},
    {"approval", &Stage::approval, prose(), optional, "A question that a user must answer first."},
    {"lock", &Stage::lock, title("a lock"), optional,
     "A name that one build or stage on the farm holds at a time."}};
  // clang-format on
  std::ranges::transform(work_keys(form, WorkOwner::stage), std::back_inserter(keys), overriding);
  return keys;
}

std::size_t size_of_defaults(const Job& job) {
  return write_job({Work(job)}).dump(-1, ' ', false, Json::error_handler_t::replace).size();
}

}  // namespace

Key<Job> stages_key(JobForm form) {
  const Key<Stage> each = group("", "", stage_keys(form));
  const auto read = [each](const Field& field, Job& job) {
    Stage defaults{Work(job)};
    defaults.timeout.reset();
    const std::vector<Field> items = field.items(limits::stages);
    if (items.size() * size_of_defaults(job) > limits::defaults_bytes) {
      field.refuse("the job's own keys, repeated for each stage, would take more than " +
                   describe_size(limits::defaults_bytes) +
                   "; move the large ones into the stages that use them");
    }
    for (const Field& item : items) {
      Stage& stage = job.stages.emplace_back(defaults);
      each.read(item, stage);
      settle_work(item, job, stage);
    }
    if (job.stages.empty()) {
      field.refuse("there must be at least one stage");
    }
  };
  const auto write = [each](const Job& job) {
    Json written;
    std::ranges::transform(job.stages, std::back_inserter(written), each.write);
    return written;
  };
  return {"stages", read, write, [each] {
            return Json{{"type", "array"},
                        {"minItems", 1},
                        {"maxItems", limits::stages},
                        {"items", each.schema()},
                        {"description", "The stages of a pipeline, in place of steps."}};
          }};
}

}  // namespace drover
