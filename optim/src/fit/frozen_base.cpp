#include "optim/src/fit/frozen_base.h"

#include <heed/autograd/detail/leaf.h>
#include <heed/nn/lora.h>

#include "nn/internal/stored_state.h"

namespace heed::detail {

FrozenBase::FrozenBase(const nn::Parameters& parameters, const optim::FitOptions& options) {
  if (options.checkpoint.folder.empty()) return;
  if (!options.checkpoint.trainable_only.value_or(!lora_settings(parameters).empty())) return;
  for (const auto& [name, tensor] : parameters.state()) {
    if (leaf_of(tensor) != nullptr && !tensor.requires_grad())
      entries_[name] = {tensor, Stamp(tensor), frozen_signature(tensor)};
  }
}

NamedTensors FrozenBase::without(NamedTensors tensors) const {
  for (const auto& [name, signature] : signatures()) tensors.erase(name);
  return tensors;
}

NamedTensors FrozenBase::in_place_of(NamedTensors copies) const {
  for (const auto& [name, signature] : signatures()) copies[name] = entries_.at(name).tensor;
  return copies;
}

Metadata FrozenBase::signatures() const {
  Metadata unchanged;
  for (const auto& [name, entry] : entries_) {
    if (entry.stamp.matches(entry.tensor)) unchanged[name] = entry.signature;
  }
  return unchanged;
}

NamedTensors checked_base(const nn::Parameters& parameters, const Metadata& signatures) {
  NamedTensors base;
  for (const auto& [name, signature] : signatures) {
    base[name] = parameters.at(name);
    if (frozen_signature(base[name]) != signature)
      throw Error("the frozen '{}' had other values; load the same base weights first", name);
  }
  return base;
}

}  // namespace heed::detail
