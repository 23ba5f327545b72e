// What `fit` refuses before its first step.
#pragma once

#include <heed/optim/fit.h>

namespace heed::detail {

void check_fit_options(const BatchSource& train, const BatchSource& validation,
                       const optim::FitOptions& options);
void check_none_left_out(const nn::Parameters& parameters, const optim::OptimizerList& optimizers);

}  // namespace heed::detail
