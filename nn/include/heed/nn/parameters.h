// A model's parameters: naming, freezing, saving and loading them.
//
//     nn::Parameters parameters({.seed = 1});
//     const nn::Linear out(parameters.root() / "out", 64, 2);
//     parameters.save("model.safetensors");
//
// A layer takes a Scope first and its options last, and is called like a function. Any number of
// threads may call a const layer at once.
#pragma once

#include <heed/nn/initializers.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::nn {
class Parameters;
class Scope;
}  // namespace heed::nn

namespace heed::detail {
class InputFile;
class ParameterStore;
ParameterStore& store_of(const nn::Parameters& parameters);

/// As `load_parameters`, but each tensor is read only when it is first used.
nn::Parameters open_parameters(const InputFile& file,
                               const std::function<void(const nn::Scope&)>& build);
/// The same from copies of `given`, which are never quantised.
nn::Parameters copy_parameters(const NamedTensors& given,
                               const std::function<void(const nn::Scope&)>& build);
}  // namespace heed::detail

namespace heed::nn {

/// A place in a model's tree of names, where layers create their parameters.
///
///     nn::Linear out(parameters.root() / "head" / "out", 64, 2);  // head.out.weight, ...
class Scope {
 public:
  Scope operator/(std::string_view name) const;
  /// For a list of layers: `scope / "layers" / i`.
  template <std::integral Position>
  Scope operator/(Position position) const {
    return *this / std::to_string(position);
  }

  /// Creates, names and registers a trainable tensor. Its first values depend on the seed and its
  /// name alone. A name that is taken is an error.
  Tensor parameter(std::string_view name, const Shape& shape, const Initializer& initializer) const;
  /// A copy of `values` that is saved and loaded, but not trained. Update it with `assign`: `=`
  /// would only point your handle at another tensor, which is not saved.
  Tensor buffer(std::string_view name, const Tensor& values) const;

  /// Makes `name`, which a layer must then create here, the existing parameter `shared`. Returns
  /// this scope.
  ///
  ///     nn::Linear out((scope / "out").tie("weight", embed.weight()), width, vocabulary_size);
  Scope tie(std::string_view name, const Tensor& shared) const;

  /// The parameter or buffer `name` of this scope, or an undefined tensor if there is none yet.
  Tensor find(std::string_view name) const;

  /// The dotted path; empty at the root.
  const std::string& name() const { return name_; }
  DType dtype() const;

 private:
  friend class Linear;
  friend class Parameters;
  Scope(std::shared_ptr<detail::ParameterStore> store, std::string name);
  std::string child_name(std::string_view name) const;

  std::shared_ptr<detail::ParameterStore> store_;
  std::string name_;
};

struct ParametersOptions {
  std::uint64_t seed = 0;
  /// f64 builds the same model in double precision, as `gradcheck` needs.
  DType dtype = DType::f32;
};

struct WeightFileOptions {
  /// Stores matrices as whole numbers within ±127, with a scale for each row: about a quarter of
  /// the bytes. `load` makes them floats again.
  bool int8 = false;
  /// Leaves out the frozen parameters, and keeps a hash of each. `load` then checks that the model
  /// already has those very values.
  bool trainable_only = false;
};

/// A name in the file loses the prefix `from`, passes through `rename`, and gains the prefix
/// `into`.
struct LoadOptions {
  /// Only the file's tensors under this prefix are read.
  std::string from = {};
  /// Only the model's tensors under this prefix need be in the file.
  std::string into = {};
  /// An empty result skips the tensor.
  std::function<std::string(const std::string& name)> rename = {};
  /// If false, a tensor that one side lacks is left out instead of being an error.
  bool strict = true;
  /// Leaves out a tensor of another shape, such as the last layer for other classes, instead of
  /// throwing.
  bool ignore_mismatched_sizes = false;
};

/// All that a load left out, for whatever reason, in alphabetical order.
struct LoadReport {
  std::vector<std::string> missing;     ///< The model's tensors that were not loaded.
  std::vector<std::string> unexpected;  ///< The file's that were not used, as it names them.
  std::vector<std::string> mismatched;  ///< Those of `missing` that the file has in another shape.
};

/// All the tensors of a model, by name. A `prefix` picks one tensor or one scope: "rnn" matches
/// "rnn.weight_ih_l0" but not "rnn2.weight_ih_l0". A prefix that matches nothing is an error.
class Parameters {
 public:
  explicit Parameters(const ParametersOptions& options = {});
  Parameters(Parameters&&) = default;
  Parameters& operator=(Parameters&&) = default;

  /// Where a model starts to create its parameters.
  Scope root();

  /// Each trainable tensor once, for an optimiser.
  NamedTensors all(std::string_view prefix = {}) const;
  /// The tensors of `all`, in the same order and without their names: for `gradients` or `hvp`.
  std::vector<Tensor> list(std::string_view prefix = {}) const;
  /// Each tensor once, buffers and frozen ones too. These are the live tensors, not copies.
  NamedTensors state(std::string_view prefix = {}) const;
  /// A copy of `state()`, to return to with `load_state`.
  NamedTensors snapshot() const;
  /// The tensor of this name, be it frozen, tied or a buffer.
  Tensor at(std::string_view name) const;
  /// The number of trainable elements.
  Index count() const;

  /// A frozen parameter gets no gradient and no update, though gradients still flow past it. What
  /// it had accumulated is there again when it is unfrozen, unless its optimiser has stepped.
  void freeze(std::string_view prefix = {});
  /// Makes parameters trainable again. An optimiser that was built while they were frozen lacks
  /// them, and its `step` asks for `add_group`. It is an error for a weight that has a LoRA
  /// adapter.
  void unfreeze(std::string_view prefix = {});

  /// Writes `state()` as safetensors.
  void save(const std::filesystem::path& path, const WeightFileOptions& options = {}) const;
  /// Rounds the weights to what an int8 file would give back.
  void round_to_int8();
  /// For inference: keeps the f32 matrices of at least 16 rows and 32 columns as int8, in a quarter
  /// of the memory, and rounds the other weights. `linear` and the layers built on it then multiply
  /// in integers, and `embedding` reads the int8 rows. Any other use of such a weight sees its
  /// rounded floats, and a write to it makes it an ordinary weight again.
  void quantize();
  /// Overwrites the tensors in place from a file of `save`'s, or a PyTorch `state_dict` saved as
  /// safetensors. If anything is missing, extra or misshapen, the error lists it and nothing
  /// changes. `options` allow less, but loading nothing at all is always an error.
  ///
  ///     parameters.load("bert.safetensors", {.from = "bert", .into = "encoder"});
  LoadReport load(const std::filesystem::path& path, const LoadOptions& options = {});
  /// As `load`, from tensors in memory.
  LoadReport load_state(const NamedTensors& state, const LoadOptions& options = {});

 private:
  friend detail::ParameterStore& detail::store_of(const Parameters& parameters);
  friend std::string to_string(const Parameters& parameters);
  friend Index count_parameters(const std::function<void(const Scope&)>& build);
  detail::ParameterStore& store() const;

  std::shared_ptr<detail::ParameterStore> store_;
};

/// The trainable elements that `build` would create, found without allocating them. So
/// `build` cannot write to them.
///
///     nn::count_parameters([](const nn::Scope& scope) { nn::Linear(scope, 1000, 10); });  // 10010
Index count_parameters(const std::function<void(const Scope&)>& build);

/// What building a model in f32 and then calling `load` would give, but sooner: no first values are
/// drawn, and nothing is copied. Weights that were saved after `quantize`, with `int8`, stay
/// quantised, and are mapped from the file.
Parameters load_parameters(const std::filesystem::path& path,
                           const std::function<void(const Scope&)>& build);

/// A table of the names, shapes and sizes, in the order of creation.
std::string to_string(const Parameters& parameters);
std::ostream& operator<<(std::ostream& stream, const Parameters& parameters);

/// Makes a layer move-only: a copy would look like a second layer, yet share the first's weights.
class Layer {
 protected:
  Layer() = default;
  Layer(Layer&&) = default;
  Layer& operator=(Layer&&) = default;
  ~Layer() = default;
};

}  // namespace heed::nn

template <>
struct fmt::formatter<heed::nn::Parameters> : heed::detail::ToStringFormatter {};
