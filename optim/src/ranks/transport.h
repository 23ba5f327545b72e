// Everything that heed asks of MPI.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::detail {

// This process's connection to the other ranks. An error in MPI itself ends the job.
class Transport {
 public:
  // Whether `mpirun` or `srun` started several processes, or the program has started MPI itself.
  static bool is_called_for();

  // `at_end` has the last chance to gather, before this is destroyed or the program ends MPI.
  explicit Transport(std::function<void()> at_end);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  // Ends MPI, if this started it.
  ~Transport();

  int rank() const { return rank_; }
  int count() const { return count_; }
  // False once the program has ended MPI itself.
  static bool is_open();

  std::vector<std::string> gather(std::string_view bytes) const;
  // These two work in place, on contiguous tensors.
  void sum(const Tensor& values) const;
  void copy_from_first(const Tensor& values) const;

 private:
  std::function<void()> at_end_;
  [[maybe_unused]] int end_attribute_ = 0;
  int rank_ = 0;
  int count_ = 1;
  [[maybe_unused]] int communicator_ = 0;  // As MPI numbers it, so that no header needs mpi.h.
  [[maybe_unused]] bool started_mpi_ = false;
};

// For the calls that follow a successful `gather_from_ranks`, when every rank is known to be there.
const Transport& transport();

}  // namespace heed::detail
