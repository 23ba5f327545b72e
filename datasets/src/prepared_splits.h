#pragma once

#include <heed/datasets/text_dataset.h>

#include <utility>

namespace heed::datasets::detail {

// `prepare_splits` for any kind of data that has `hold_out` and `sample`.
template <class Splits>
Splits prepared_splits(Splits data, const SplitOptions& options) {
  // Each missing split is a tenth of the whole, so the second is a ninth of what is left.
  double parts = 10;
  for (auto* split : {&data.test, &data.validation}) {
    if (split->empty()) *split = hold_out(data.train, 1 / parts--, options.seed);
  }
  for (auto* split : {&data.train, &data.validation, &data.test}) {
    if (options.limit != 0) *split = sample(std::move(*split), options.limit, options.seed);
  }
  return data;
}

}  // namespace heed::datasets::detail
