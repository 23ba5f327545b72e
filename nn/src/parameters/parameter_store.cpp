#include "nn/src/parameters/parameter_store.h"

#include <heed/autograd/detail/leaf.h>

#include <algorithm>

namespace heed::detail {

void ParameterStore::add_name(const std::string& name, std::size_t entry) {
  if (!positions_.emplace(name, entry).second) {
    throw Error("parameter: the name '{}' is taken; give each layer its own scope", name);
  }
}

void ParameterStore::add(const std::string& name, const Tensor& tensor) {
  add_name(name, entries_.size());
  entries_.push_back({tensor, {name}});
  tensors_->emplace(name, tensor);
  if (Leaf* leaf = leaf_of(tensor)) leaf->model = tensors_;
}

void ParameterStore::remove(const Tensor& parameter) {
  std::erase_if(entries_,
                [&](const Entry& entry) { return leaf_of(entry.tensor) == leaf_of(parameter); });
  std::erase_if(*tensors_,
                [&](const auto& named) { return leaf_of(named.second) == leaf_of(parameter); });
  positions_.clear();
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    for (const std::string& name : entries_[i].names) add_name(name, i);
  }
}

void ParameterStore::tie(const std::string& name, const Tensor& shared) {
  const auto entry = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& other) {
    return leaf_of(shared) != nullptr && leaf_of(other.tensor) == leaf_of(shared);
  });
  if (entry == entries_.end()) {
    throw Error("tied: '{}' can only be tied to another of the same Parameters' parameters", name);
  }
  add_name(name, entry - entries_.begin());
  entry->names.push_back(name);
  unclaimed_ties_.insert(name);
}

Tensor ParameterStore::claim_tie(const std::string& name) {
  return unclaimed_ties_.erase(name) > 0 ? find(name)->tensor : Tensor();
}

const std::vector<ParameterStore::Entry>& ParameterStore::entries() const {
  if (!unclaimed_ties_.empty()) {
    throw Error("tied: no layer created a parameter '{}'; is it misspelt?",
                *unclaimed_ties_.begin());
  }
  return entries_;
}

std::vector<const ParameterStore::Entry*> ParameterStore::matching(const char* op,
                                                                   std::string_view prefix) const {
  const auto matches = [&](const std::string& name) { return is_under(name, prefix); };
  std::vector<const Entry*> found;
  for (const Entry& entry : entries()) {
    if (std::any_of(entry.names.begin(), entry.names.end(), matches)) found.push_back(&entry);
  }
  if (found.empty() && !prefix.empty())
    throw Error("{}: no parameter is named or under '{}'", op, prefix);
  return found;
}

const ParameterStore::Entry* ParameterStore::find(const std::string& name) const {
  const auto position = positions_.find(name);
  return position == positions_.end() ? nullptr : &entries_[position->second];
}

}  // namespace heed::detail
