// Keeps the ranks' buffers equal, where each rank's forward pass updates its own from its share of
// the batch. Batch normalisation's updates wait for the step, so that they come from all ranks'
// values together, and so that a step that is skipped leaves none.
#pragma once

#include <heed/nn/detail/running_statistics.h>
#include <heed/nn/parameters.h>

#include <cstdint>

namespace heed::detail {

class SharedBuffers {
 public:
  explicit SharedBuffers(const nn::Parameters& parameters);
  SharedBuffers(const SharedBuffers&) = delete;
  SharedBuffers& operator=(const SharedBuffers&) = delete;
  ~SharedBuffers() { RunningStatistics::deferral = outer_deferral_; }

  // Call while the ranks agree, before the forward passes.
  void watch();
  // Gives each buffer that has changed since the mean of the ranks that changed it, weighted by
  // their counts. Integers have no mean, and must agree. Every rank must call this.
  void merge(double count);
  // After `merge`, if the step was taken.
  void update_statistics();

 private:
  struct Update {
    std::string variance, batches;  // The buffers' names; `batches` may be empty.
    std::optional<double> momentum;
    std::vector<Moments> moments;
  };

  bool defer(const RunningStatistics& running, const std::vector<Moments>& moments);
  void pool_updates();

  NamedTensors buffers_;
  std::map<std::string, std::uint64_t> versions_;
  std::map<std::string, std::vector<Update>> updates_;  // Each running mean's, in order.
  RunningStatistics::Deferral deferral_;
  const RunningStatistics::Deferral* outer_deferral_ = RunningStatistics::deferral;
};

// What a weight average takes in: all that trains, and the running statistics that go with it.
NamedTensors averaged_tensors(const nn::Parameters& parameters);

}  // namespace heed::detail
