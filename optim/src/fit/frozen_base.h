// The frozen parameters that a run's checkpoints leave out. One that changes after all, because a
// callback unfreezes it or writes to it, is stored from then on.
#pragma once

#include <heed/optim/fit.h>

#include "core/internal/stamp.h"

namespace heed::detail {

class FrozenBase {
 public:
  // Empty unless the options, or the model's adapters, ask for it.
  FrozenBase(const nn::Parameters& parameters, const optim::FitOptions& options);

  // Those of `tensors` that are not in the base, or have changed since.
  NamedTensors without(NamedTensors tensors) const;
  // `copies`, with the base's own tensors for those that have not changed, so that loading them
  // writes nothing.
  NamedTensors in_place_of(NamedTensors copies) const;
  // By name, for those that `without` leaves out.
  Metadata signatures() const;

 private:
  struct Entry {
    Tensor tensor;
    Stamp stamp;
    std::string signature;
  };

  std::map<std::string, Entry> entries_;
};

// The tensors that a checkpoint left out. An error unless they still have the same values.
NamedTensors checked_base(const nn::Parameters& parameters, const Metadata& signatures);

}  // namespace heed::detail
