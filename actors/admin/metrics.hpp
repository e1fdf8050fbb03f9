// A farm's figures in Prometheus's text format. docs/monitoring.md lists them.
#pragma once

#include "actors/admin/examination.hpp"

namespace drover {

std::string write_metrics(const Examination& farm);

}  // namespace drover
