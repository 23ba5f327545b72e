// Dividing an evaluation among the ranks.
#pragma once

#include <heed/core/safetensors.h>
#include <heed/optim/ranks.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/src/pipeline/checksum.h"
#include "models/src/pipeline/model_state.h"

namespace heed::models {

// This process's consecutive examples out of `total`: all, unless the work is shared.
class RankShare {
 public:
  // `describe` gives whatever must be the same on every rank. It is called only if there are
  // several.
  RankShare(Index total, bool shared, const std::function<Metadata()>& describe)
      : total_(total),
        rank_(shared ? optim::this_rank() : 0),
        ranks_(shared ? optim::rank_count() : 1) {
    if (ranks_ == 1) return;
    const auto all = gather<Metadata>([&] { return std::vector{describe()}; });
    for (Index rank = 1; rank < ranks_; ++rank) {
      for (const auto& [name, first] : all[0]) {
        if (const std::string& other = all[rank].at(name); other != first)
          throw Error("{} is {} on rank 0, but {} on rank {}", name, first, other, rank);
      }
    }
  }

  Index first() const { return total_ * rank_ / ranks_; }
  Index size() const { return total_ * (rank_ + 1) / ranks_ - first(); }

  // As if the other ranks kept pace with this one.
  void report(const OnProgress& on_progress, Index done) const {
    if (on_progress) on_progress(done * total_ / size(), total_);
  }

  // What `work` gives on each rank, joined in order. Item converts to and from JSON.
  template <class Item, class Work>
  std::vector<Item> gather(const Work& work) const {
    if (ranks_ == 1) return work();
    std::vector<Item> all;
    optim::together([&] {
      std::string own;
      nlohmann::json::to_cbor(nlohmann::json(work()), own);
      for (const std::string& part : optim::gather_from_ranks(own)) {
        for (const nlohmann::json& item : nlohmann::json::from_cbor(part))
          all.push_back(item.get<Item>());
      }
    });
    return all;
  }

 private:
  Index total_, rank_, ranks_;
};

// For scoring `model` on `data`, which must not be empty, in `total` parts.
template <class Data>
RankShare scoring_share(const ModelState& model, const Data& data, Index total, bool shared,
                        Metadata also_same = {}) {
  if (data.empty()) throw Error("there are no examples to score");
  return {total, shared, [&] {
            also_same["the data to score"] = described(data);
            also_same["the model"] = checksum_of(model.parameters.state());
            return also_same;
          }};
}

}  // namespace heed::models
