// What sets one optimiser apart from the others.
#pragma once

#include <heed/core/dtype.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/kernels/updates.h"

namespace heed::detail {

struct UpdateRates {
  double lr;
  double weight_decay;
  Index step;  // Of this parameter, from 1.
};

struct OptimizerSetup {
  const char* name;
  double lr;
  double weight_decay;
  bool allow_unused;
  bool sparse_rows;
  std::map<std::string, double> rule_options;  // Such as beta1, by name.
  std::vector<std::string> averages;  // The names of the running averages: none, one or two.
  std::function<kernels::UpdateRule(const UpdateRates&)> rule;
};

}  // namespace heed::detail
