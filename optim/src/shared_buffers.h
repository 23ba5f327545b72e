// Keeps the ranks' buffers equal, where each rank's forward pass updates its own from its share of
// the batch. With one rank it does nothing.
#pragma once

#include <heed/nn/parameters.h>

#include <cstdint>

namespace heed::detail {

class SharedBuffers {
 public:
  explicit SharedBuffers(const nn::Parameters& parameters);

  // Call while the ranks agree, before the forward passes.
  void watch();
  // Gives each buffer that has changed since the mean of the ranks that changed it, weighted by
  // their counts. Integers have no mean, and must agree. Every rank must call this.
  void merge(double count);

 private:
  NamedTensors buffers_;
  std::map<std::string, std::uint64_t> versions_;
};

}  // namespace heed::detail
