#include <heed/autograd/detail/leaf.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/nn/parameters.h>

#include <ostream>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"
#include "nn/src/parameters/parameter_store.h"

namespace heed::nn {
namespace {

void set_trainable(const std::vector<const detail::ParameterStore::Entry*>& entries,
                   bool trainable) {
  for (const auto* entry : entries) {
    if (detail::Leaf* leaf = detail::leaf_of(entry->tensor)) leaf->trainable = trainable;
  }
}

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, 1, ',');
  return digits;
}

}  // namespace

Scope::Scope(std::shared_ptr<detail::ParameterStore> store, std::string name)
    : store_(std::move(store)), name_(std::move(name)) {}

std::string Scope::child_name(std::string_view name) const {
  if (name.empty()) throw Error("Scope: a name under '{}' is empty", name_);
  return name_.empty() ? std::string(name) : fmt::format("{}.{}", name_, name);
}

Scope Scope::operator/(std::string_view name) const { return {store_, child_name(name)}; }

DType Scope::dtype() const { return store_->options.dtype; }

Tensor Scope::parameter(std::string_view name, const Shape& shape,
                        const Initializer& initializer) const {
  const std::string full_name = child_name(name);
  const char* label = full_name.c_str();
  if (Tensor shared = store_->claim_tie(full_name); shared.defined()) {
    detail::check_shape(label, "the tensor that it is tied to", shared, shape);
    return shared;
  }
  detail::check_sizes(label, shape);
  if (!initializer) throw Error("{}: there is no initializer", label);
  Generator random = Generator(store_->options.seed).fork(full_name);
  const Tape paused({.record = false});
  if (store_->shapes_only) {
    Tensor placeholder = expand(zeros({}, dtype()), shape).with_grad();
    store_->add(full_name, placeholder);
    return placeholder;
  }
  if (store_->loaded) {
    const auto found = store_->loaded->find(full_name);
    const bool fits = found != store_->loaded->end() && found->second.shape() == shape &&
                      found->second.dtype() == dtype();
    Tensor leaf = (fits ? found->second : zeros(shape, dtype())).with_grad();
    store_->add(full_name, leaf);
    return leaf;
  }
  const Tensor values = initializer(shape, dtype(), random);
  detail::check_shape(label, "its first values", values, shape);
  const bool usable = detail::is_exclusive(values) && values.dtype() == dtype();
  Tensor leaf = (usable ? values : detail::copied(values, dtype())).with_grad();
  store_->add(full_name, leaf);
  return leaf;
}

Tensor Scope::buffer(std::string_view name, const Tensor& values) const {
  detail::check_defined("buffer", values);
  Tensor copy = detail::copied(values, is_floating(values.dtype()) ? dtype() : values.dtype());
  detail::storage(copy).is_buffer = true;
  store_->add(child_name(name), copy);
  return copy;
}

Scope Scope::tie(std::string_view name, const Tensor& shared) const {
  store_->tie(child_name(name), shared);
  return *this;
}

Tensor Scope::find(std::string_view name) const {
  const auto* entry = store_->find(child_name(name));
  return entry != nullptr ? entry->tensor : Tensor();
}

Parameters::Parameters(const ParametersOptions& options)
    : store_(std::make_shared<detail::ParameterStore>(options)) {
  if (!is_floating(options.dtype))
    throw Error("Parameters: the dtype must be f32 or f64, not {}", options.dtype);
}

detail::ParameterStore& Parameters::store() const {
  if (!store_) throw Error("Parameters: this object has been moved from");
  return *store_;
}

Scope Parameters::root() {
  store();
  return {store_, ""};
}

NamedTensors Parameters::all(std::string_view prefix) const {
  NamedTensors tensors;
  for (const auto* entry : store().matching("all", prefix)) {
    if (entry->tensor.requires_grad()) tensors.emplace(entry->names[0], entry->tensor);
  }
  return tensors;
}

std::vector<Tensor> Parameters::list(std::string_view prefix) const {
  std::vector<Tensor> tensors;
  for (const auto& [name, tensor] : all(prefix)) tensors.push_back(tensor);
  return tensors;
}

NamedTensors Parameters::state(std::string_view prefix) const {
  NamedTensors tensors;
  for (const auto* entry : store().matching("state", prefix))
    tensors.emplace(entry->names[0], entry->tensor);
  return tensors;
}

Tensor Parameters::at(std::string_view name) const {
  const auto* entry = store().find(std::string(name));
  if (entry == nullptr) throw Error("at: there is no parameter '{}'", name);
  return entry->tensor;
}

Index Parameters::count() const {
  Index total = 0;
  for (const auto& [name, tensor] : all()) total += tensor.numel();
  return total;
}

void Parameters::freeze(std::string_view prefix) {
  set_trainable(store().matching("freeze", prefix), false);
}
void Parameters::unfreeze(std::string_view prefix) {
  const auto entries = store().matching("unfreeze", prefix);
  for (const auto* entry : entries) {
    if (const detail::Leaf* leaf = detail::leaf_of(entry->tensor);
        leaf != nullptr && !leaf->adapters.empty()) {
      throw Error(
          "unfreeze: '{}' has a LoRA adapter; call merge_lora first, or leave it out of add_lora",
          entry->names[0]);
    }
  }
  set_trainable(entries, true);
}

Index count_parameters(const std::function<void(const Scope&)>& build) {
  Parameters parameters;
  parameters.store().shapes_only = true;
  build(parameters.root());
  return parameters.count();
}

std::string to_string(const Parameters& parameters) {
  std::vector<std::array<std::string, 4>> rows{{"name", "shape", "elements", ""}};
  Index total = 0;
  for (const auto& [tensor, names] : parameters.store().entries()) {
    const char* remark = tensor.requires_grad()               ? ""
                         : detail::leaf_of(tensor) != nullptr ? "  frozen"
                                                              : "  buffer";
    rows.push_back({names[0], to_string(tensor.shape()), with_commas(tensor.numel()), remark});
    for (std::size_t i = 1; i < names.size(); ++i) {
      rows.push_back({names[i], to_string(tensor.shape()), "", "  tied to " + names[0]});
    }
    total += tensor.numel();
  }
  rows.push_back({"total", "", with_commas(total), ""});
  rows.push_back({"trainable", "", with_commas(parameters.count()), ""});

  std::array<std::size_t, 3> widths{};
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    table += fmt::format("{}{:<{}}  {:<{}}  {:>{}}{}", table.empty() ? "" : "\n", row[0], widths[0],
                         row[1], widths[1], row[2], widths[2], row[3]);
  }
  return table;
}

std::ostream& operator<<(std::ostream& stream, const Parameters& parameters) {
  return stream << to_string(parameters);
}

}  // namespace heed::nn

heed::detail::ParameterStore& heed::detail::store_of(const nn::Parameters& parameters) {
  return parameters.store();
}
