#include "optim/src/shared_buffers.h"

#include <heed/autograd/detail/leaf.h>
#include <heed/optim/ranks.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

struct RankBuffer {
  std::vector<std::uint8_t> bytes;
  double count;
};

std::vector<std::uint8_t> bytes_of(const Tensor& x) {
  const auto* first = elements<std::uint8_t>(x);
  return {first, first + x.numel() * element_size(x.dtype())};
}

Tensor tensor_like(const Tensor& like, const std::vector<std::uint8_t>& bytes) {
  Tensor x = empty_like(like);
  std::copy(bytes.begin(), bytes.end(), elements<std::uint8_t>(x));
  return x;
}

// Each version moves the mean by its share, so that equal values stay exactly as they are.
Tensor merged(const std::string& name, const Tensor& like,
              const std::vector<RankBuffer>& versions) {
  Tensor mean = tensor_like(like, versions[0].bytes);
  double total = versions[0].count;
  for (const RankBuffer& version : std::span(versions).subspan(1)) {
    total += version.count;
    if (!is_floating(like.dtype())) {
      if (version.bytes == versions[0].bytes) continue;
      throw Error(
          "fit: the ranks gave different values to the buffer '{}', and {} values have no mean; "
          "make it a float, or update it alike on every rank",
          name, like.dtype());
    }
    const Tensor next = tensor_like(like, version.bytes);
    const double share = total > 0 ? version.count / total : 0;
    kernels::with_float(like.dtype(), [&]<class T>() {
      for (Index i = 0; i < like.numel(); ++i) {
        T& value = elements<T>(mean)[i];
        if (elements<T>(next)[i] != value) value += share * (elements<T>(next)[i] - value);
      }
    });
  }
  return mean;
}

}  // namespace

SharedBuffers::SharedBuffers(const nn::Parameters& parameters) {
  if (optim::rank_count() == 1) return;
  for (const auto& [name, tensor] : parameters.state()) {
    if (leaf_of(tensor) == nullptr) buffers_.emplace(name, tensor);
  }
}

void SharedBuffers::watch() {
  for (const auto& [name, buffer] : buffers_) versions_[name] = storage(buffer).version();
}

void SharedBuffers::merge(double count) {
  using nlohmann::json;
  if (buffers_.empty()) return;
  json changed = json::array();
  for (const auto& [name, buffer] : buffers_) {
    if (storage(buffer).version() != versions_.at(name))
      changed.push_back(json::array({name, json::binary(bytes_of(buffer)), count}));
  }
  std::string message;
  json::to_cbor(changed, message);
  std::map<std::string, std::vector<RankBuffer>> versions;
  for (const std::string& part : optim::gather_from_ranks(message)) {
    for (const json& entry : json::from_cbor(part))
      versions[entry.at(0)].push_back({entry.at(1).get_binary(), entry.at(2)});
  }
  for (const auto& [name, each] : versions)
    buffers_.at(name).assign(merged(name, buffers_.at(name), each));
}

}  // namespace heed::detail
