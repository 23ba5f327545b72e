#pragma once

#include <heed/nn/parameters.h>

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace heed::detail {

// Whether `name` is `prefix`, or in its scope. Every name is under the empty prefix.
inline bool is_under(std::string_view name, std::string_view prefix) {
  return prefix.empty() ||
         (name.starts_with(prefix) && (name == prefix || name[prefix.size()] == '.'));
}

// What a Parameters and all its Scopes share.
class ParameterStore {
 public:
  struct Entry {
    Tensor tensor;
    std::vector<std::string> names;  // Its own, and then those tied to it.
  };

  // A Linear, which LoRA can adapt.
  struct Projection {
    std::string name;
    Tensor weight;
    Index first_row, rows;
  };

  explicit ParameterStore(const nn::ParametersOptions& options) : options(options) {}

  void add(const std::string& name, const Tensor& tensor);
  void remove(const Tensor& parameter);
  void tie(const std::string& name, const Tensor& shared);
  // The tensor that `tie` promised for this name, or an undefined one.
  Tensor claim_tie(const std::string& name);

  // In the order of creation. An error if a tie was never claimed.
  const std::vector<Entry>& entries() const;
  // Those with a name at or below `prefix`.
  std::vector<const Entry*> matching(const char* op, std::string_view prefix) const;
  const Entry* find(const std::string& name) const;

  const nn::ParametersOptions options;
  std::vector<Projection> projections;
  bool shapes_only = false;  // Each parameter is one zero, repeated.
  // If set, each parameter takes over the tensor of its name, or is zeros where that does not fit.
  std::optional<NamedTensors> loaded;

 private:
  void add_name(const std::string& name, std::size_t entry);

  std::vector<Entry> entries_;
  std::shared_ptr<NamedTensors> tensors_ = std::make_shared<NamedTensors>();  // For Leaf::model.
  std::map<std::string, std::size_t> positions_;
  std::set<std::string> unclaimed_ties_;
};

}  // namespace heed::detail
