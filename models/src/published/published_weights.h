#pragma once

#include <heed/core/tensor.h>
#include <heed/datasets/model_hub.h>
#include <heed/datasets/published_tokenizer.h>
#include <heed/models/bert.h>

namespace heed::models {

// A published model's tensors, under the names of a bare encoder of today.
class PublishedWeights {
 public:
  // `file` is a safetensors file, or else the start of the name of an index of several. Names lose
  // `prefix`.
  PublishedWeights(datasets::ModelFiles& files, const std::string& file, const std::string& prefix);

  bool has(const std::string& name) const { return tensors_.contains(name); }
  const Tensor& at(const std::string& name) const;
  // Its weight and its bias.
  void copy_layer(const std::string& theirs, NamedTensors& into, const std::string& ours) const;

 private:
  void add_file(const std::filesystem::path& path, const std::string& prefix);

  std::string file_;
  NamedTensors tensors_;
};

// What the sentence-transformers library keeps beside a model.
// Nothing for a model without modules.json. The first module may change `tokenizer`, and whatever
// heed lacks there is an error. What it lacks in the later ones is left in `unsupported`.
std::optional<SentenceModules> read_sentence_modules(datasets::ModelFiles& files, Index width,
                                                     datasets::PublishedTokenizer& tokenizer);

}  // namespace heed::models
