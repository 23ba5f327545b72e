// How a network describes the units that pruning may remove.
#pragma once

#include <heed/core/dtype.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace heed::models {

// Along one axis of one tensor, unit u owns the `span` positions from `first + u * span`. A tensor
// that the network lacks, such as an optional bias, is passed over.
struct UnitPlace {
  std::string tensor;
  int axis;
  Index first = 0;
  Index span = 1;
  double factor = 1;  // For the weights that stay.
};

using UnitPlaces = std::vector<UnitPlace>;

UnitPlaces operator+(UnitPlaces some, const UnitPlaces& more);

// Units that compete with one another to stay.
struct UnitGroup {
  Index count, kept;
  UnitPlaces places;
};

// What each network's `prune` fills in.
struct PruningPlan {
  // Lowers a size by the fraction, to no less than 1, and returns both sizes.
  std::pair<Index, Index> shrink(Index& size) const {
    const Index count = std::exchange(size, fewer(size));
    return {count, size};
  }

  Index fewer(Index count) const {
    return std::max<Index>(1, std::llround((1 - fraction) * static_cast<double>(count)));
  }

  // Of two-way recurrent layers. `readers(first)` gives the places that read the last layer's
  // features from that one on.
  void add_recurrent_units(const std::string& layer, Index layers, Index gates,
                           std::pair<Index, Index> sizes,
                           const std::function<UnitPlaces(Index first)>& readers);
  // The hidden units of an attention pool.
  void add_pool_units(const std::string& pool, Index count, Index kept);
  // Whole heads and feed-forward units of the TransformerEncoder "encoder". It lowers their
  // numbers, and so must spell out the heads' width.
  void add_encoder_units(Index embedding, Index layers, Index& heads, Index& head_width,
                         Index& feed_forward);

  double fraction;
  std::vector<UnitGroup> groups = {};
};

// The rows of a linear or convolutional layer's weight and bias.
UnitPlaces outputs_of(const std::string& layer);
UnitPlaces inputs_of(const std::string& layer, Index first = 0);
// What keeps a scaled dot product the same when its width falls.
double query_factor(Index width, Index kept);

}  // namespace heed::models
