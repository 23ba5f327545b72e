#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/tape.h>
#include <heed/nn/key_value_cache.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed::nn {
namespace {

// Puts `added` after the first `length` rows of `buffer`, which it leaves as they are, and gives
// both together. A buffer that is full, or that another cache or a tape can see, is replaced.
Tensor extend_cached(Tensor& buffer, Index length, const Tensor& added) {
  using detail::narrowed;
  if (length == 0) buffer = detail::empty(added.shape().with(0, 0), added.dtype());
  if (buffer.dtype() != added.dtype() || buffer.size(1) != added.size(1)) {
    throw Error("KeyValueCache: holds {} tokens of width {}, not {} {}", buffer.dtype(),
                buffer.size(1), added.dtype(), added.shape());
  }
  if (is_recording()) return buffer = cat({slice(buffer, 0, 0, length), added});
  const Index needed = length + added.size(0);
  if (needed > buffer.size(0) || !detail::is_exclusive(buffer)) {
    const Tensor past = narrowed(buffer, 0, 0, length);
    buffer = detail::empty({needed + needed / 2 + 8, added.size(1)}, added.dtype());
    narrowed(buffer, 0, 0, length).assign(past);
  }
  narrowed(buffer, 0, length, added.size(0)).assign(added.detach());
  return narrowed(buffer, 0, 0, needed);
}

}  // namespace

std::vector<Index> KeyValueCache::lengths() const {
  return layers_.empty() ? std::vector<Index>() : lengths(layers_.begin()->first);
}

std::vector<Index> KeyValueCache::lengths(const std::string& layer) const {
  std::vector<Index> found;
  if (!layers_.contains(layer)) return found;
  for (const Past& past : layers_.at(layer)) found.push_back(past.length);
  return found;
}

void KeyValueCache::select(const std::vector<Index>& kept) {
  std::map<std::string, std::vector<Past>> selected;
  for (const auto& [layer, pasts] : layers_) {
    std::vector<Past>& own = selected[layer];
    for (const Index i : kept) {
      if (i < 0 || i >= std::ssize(pasts))
        throw Error("select: sequence {} is outside a cache of {}", i, pasts.size());
      own.push_back(pasts[i]);
    }
  }
  layers_ = std::move(selected);
}

Attended<Sequences> KeyValueCache::attend(const std::string& layer, const Sequences& queries,
                                          const Sequences& keys, const Sequences& values,
                                          const AttentionOptions& options) {
  const char* op = "KeyValueCache";
  for (const Sequences* x : {&keys, &values}) {
    detail::check_rank(op, "the keys and values", x->values(), 2);
    detail::check_same_lengths(op, keys, *x);
  }
  const auto found = layers_.find(layer);
  std::vector<Past> fresh(found == layers_.end() ? keys.size() : 0);
  std::vector<Past>& pasts = found == layers_.end() ? fresh : found->second;
  if (std::ssize(pasts) != keys.size()) {
    throw Error("{}: holds {} sequences, not {}; select those that go on", op, pasts.size(),
                keys.size());
  }
  if (pasts.empty()) return attention(queries, keys, values, options);

  std::vector<Tensor> all_keys, all_values;
  for (Index i = 0; i < keys.size(); ++i) {
    all_keys.push_back(extend_cached(pasts[i].keys, pasts[i].length, keys[i]));
    all_values.push_back(extend_cached(pasts[i].values, pasts[i].length, values[i]));
  }
  Attended<Sequences> result = detail::attention_to_parts(queries, all_keys, all_values, options);
  // Only now, so that a refused call changes nothing.
  for (Index i = 0; i < keys.size(); ++i) pasts[i].length += keys.lengths()[i];
  if (found == layers_.end()) layers_[layer] = std::move(fresh);
  return result;
}

}  // namespace heed::nn
