#include <heed/core/error.h>
#include <heed/datasets/pair_dataset.h>

namespace heed::datasets {

void validate(const PairDataset& data) {
  const auto check = [&](std::size_t count, std::string_view what) {
    if (count == data.sources.size()) return;
    throw Error("PairDataset: {} sources but {} {}", data.sources.size(), count, what);
  };
  check(data.targets.size(), "targets");
  if (data.is_speech()) check(data.recordings.size(), "recordings");
  if (!data.alternatives.empty()) check(data.alternatives.size(), "lists of alternatives");
}

}  // namespace heed::datasets
