#pragma once

#include <heed/core/tensor.h>
#include <heed/datasets/model_hub.h>

namespace heed::models {

// A published model's tensors, under the names that a bare model has today. Each is read when it
// is first used.
class PublishedWeights {
 public:
  // `file` is a safetensors file, or else the start of the name of an index of several. Names lose
  // `prefix`.
  PublishedWeights(datasets::ModelFiles& files, const std::string& file, const std::string& prefix);

  bool has(const std::string& name) const { return tensors_.contains(name); }
  const Tensor& at(const std::string& name) const;
  // The same, for one that must have rows and columns.
  const Tensor& matrix(const std::string& name) const;
  // Several, joined along their first axis.
  Tensor stacked(const std::vector<std::string>& names) const;
  // Its weight and its bias.
  void copy_layer(const std::string& theirs, NamedTensors& into, const std::string& ours) const;

 private:
  void add_file(const std::filesystem::path& path, const std::string& prefix);

  std::string file_;
  NamedTensors tensors_;
};

}  // namespace heed::models
