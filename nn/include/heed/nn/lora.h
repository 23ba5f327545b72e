// Low-rank adaptation (Hu et al. 2021) of a model that is already built. A frozen Linear then gives
// x W^T + b + (alpha / rank) * dropout(x) A^T B^T, and only A and B train.
//
//     nn::add_lora(parameters, {.targets = {"q_proj", "v_proj"}, .rank = 8, .alpha = 16});
//     optim::AdamW adamw(parameters.all());
#pragma once

#include <heed/nn/parameters.h>

#include <string>
#include <vector>

namespace heed::nn {

struct LoraOptions {
  /// Each is a Linear's name, or the end of one after a dot; `*` stands for any text. The parts of
  /// an `in_proj_weight` are `q_proj`, `k_proj` and `v_proj`. Empty means every Linear.
  std::vector<std::string> targets = {};
  Index rank = 8;
  double alpha = 8;
  /// On the adapter's input only.
  double dropout = 0;
  /// Scales by alpha / sqrt(rank) instead (Kalajdzievski 2023).
  bool use_rslora = false;
  /// Patterns like `targets`, for layers to leave alone.
  std::vector<std::string> exclude = {};
};

/// Adds, as PEFT does, `NAME.lora_A.weight` [rank, in] and `NAME.lora_B.weight` [out, rank], which
/// starts at zero. Returns the layers' names. A model's first call freezes all its other
/// parameters. A pattern that matches nothing is an error.
///
/// An adapter belongs to the weight, so every Linear and Embedding that is tied to it applies it.
/// An op that is given the weight itself throws.
std::vector<std::string> add_lora(Parameters& parameters, const LoraOptions& options = {});

/// Adds each adapter to its weight, and removes it. What is frozen stays so.
void merge_lora(Parameters& parameters);
/// Removes the adapters without merging them.
void remove_lora(Parameters& parameters);

}  // namespace heed::nn

namespace heed::detail {

/// What an adapter's tensors do not show.
struct LoraSettings {
  double scale, dropout;
};

/// By the name of each adapter's B.
std::map<std::string, LoraSettings> lora_settings(const nn::Parameters& parameters);

}  // namespace heed::detail
