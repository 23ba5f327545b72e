#include "optim/src/ranks/shared_buffers.h"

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

// The entries of every rank's list. CBOR keeps every double exactly.
nlohmann::json joined_over_ranks(const nlohmann::json& own) {
  std::string message;
  nlohmann::json::to_cbor(own, message);
  nlohmann::json all = nlohmann::json::array();
  for (const std::string& part : optim::gather_from_ranks(message)) {
    for (nlohmann::json& entry : nlohmann::json::from_cbor(part)) all.push_back(std::move(entry));
  }
  return all;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Moments, count, mean, squares)

SharedBuffers::SharedBuffers(const nn::Parameters& parameters)
    : deferral_(std::bind_front(&SharedBuffers::defer, this)) {
  for (const auto& [name, tensor] : parameters.state()) {
    if (leaf_of(tensor) == nullptr) buffers_.emplace(name, tensor);
  }
}

void SharedBuffers::watch() {
  for (const auto& [name, buffer] : buffers_) versions_[name] = storage(buffer).version();
  updates_.clear();
  RunningStatistics::deferral = &deferral_;
}

bool SharedBuffers::defer(const RunningStatistics& running, const std::vector<Moments>& moments) {
  const auto name_of = [&](const Tensor& x) {
    for (const auto& [name, buffer] : buffers_) {
      if (elements<char>(buffer) == elements<char>(x) && buffer.shape() == x.shape()) return name;
    }
    return std::string();
  };
  const std::string mean = name_of(running.mean), variance = name_of(running.variance);
  if (mean.empty() || variance.empty()) return false;
  updates_[mean].push_back({variance, name_of(running.batches), running.momentum, moments});
  return true;
}

// The ranks' first calls of a layer make one update, their second calls another, and so on.
void SharedBuffers::pool_updates() {
  using nlohmann::json;
  json own = json::array();
  for (const auto& [mean, calls] : std::exchange(updates_, {})) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const auto& [variance, batches, momentum, moments] = calls[i];
      own.push_back(json::array({mean, i, variance, batches, momentum.value_or(-1), moments}));
    }
  }
  for (const json& entry : joined_over_ranks(own)) {
    std::vector<Update>& calls = updates_[entry.at(0)];
    const auto call = entry.at(1).get<std::size_t>();
    const auto moments = entry.at(5).get<std::vector<Moments>>();
    if (call < calls.size()) {
      for (std::size_t c = 0; c < moments.size(); ++c) calls[call].moments[c].add(moments[c]);
    } else {
      calls.push_back({entry.at(2), entry.at(3), {}, moments});
      if (entry.at(4) >= 0) calls.back().momentum = entry.at(4).get<double>();
    }
  }
}

void SharedBuffers::update_statistics() {
  for (const auto& [mean, calls] : std::exchange(updates_, {})) {
    for (const auto& [variance, batches, momentum, moments] : calls) {
      const Tensor count = batches.empty() ? Tensor() : buffers_.at(batches);
      RunningStatistics{buffers_.at(mean), buffers_.at(variance), count, momentum}.update(moments);
    }
  }
}

void SharedBuffers::merge(double count) {
  using nlohmann::json;
  RunningStatistics::deferral = outer_deferral_;
  if (buffers_.empty() || optim::rank_count() == 1) return;
  pool_updates();
  json changed = json::array();
  for (const auto& [name, buffer] : buffers_) {
    if (storage(buffer).version() != versions_.at(name))
      changed.push_back(json::array({name, json::binary(bytes_of(buffer)), count}));
  }
  std::map<std::string, std::vector<RankBuffer>> versions;
  for (const json& entry : joined_over_ranks(changed))
    versions[entry.at(0)].push_back({entry.at(1).get_binary(), entry.at(2)});
  for (const auto& [name, each] : versions)
    buffers_.at(name).assign(merged(name, buffers_.at(name), each));
}

NamedTensors averaged_tensors(const nn::Parameters& parameters) {
  NamedTensors tensors = parameters.all();
  for (const auto& [name, tensor] : parameters.state()) {
    if (name.ends_with("running_mean") || name.ends_with("running_var")) tensors[name] = tensor;
  }
  return tensors;
}

}  // namespace heed::detail
