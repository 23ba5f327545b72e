// The profiler: where the time goes, op by op.
//
//     const Profile profile;
//     train_for_a_while();
//     fmt::print("{}\n", profile);
#pragma once

#include <heed/core/dtype.h>

#include <memory>
#include <string>
#include <vector>

namespace heed {

namespace kernels {
class Profiler;
}

struct ProfileRow {
  /// An op, an optimiser, or "outside ops": the time between ops, as for making a batch.
  std::string name;
  bool backward = false;
  Index calls = 0;
  double seconds = 0;
  /// Of its matrix products, on all threads. Other arithmetic is not counted.
  double gflop = 0;
};

/// Times the ops that this thread runs while it lives. An op's time starts when it first allocates
/// a tensor or runs a kernel. A process can have one at a time.
class Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// The slowest first.
  std::vector<ProfileRow> rows() const;

 private:
  std::unique_ptr<kernels::Profiler> profiler_;
};

/// A table of the rows that take a thousandth of the time or more.
std::string to_string(const Profile& profile);

}  // namespace heed

template <>
struct fmt::formatter<heed::Profile> : heed::detail::ToStringFormatter {};
