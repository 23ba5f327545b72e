// Batches of variable-length sequences, without padding or masks.
#pragma once

#include <heed/core/tensor.h>

#include <memory>
#include <vector>

namespace heed {

/// A batch of sequences of any lengths, end to end in one tensor, with no padding.
/// Every member that returns values carries their gradients.
///
///     const Sequences batch(tensor<Index>({7, 8, 3, 4, 5}), {2, 0, 3});
///     batch[2];        // [3, 4, 5]
///     batch.padded();  // [[7, 8, 0], [0, 0, 0], [3, 4, 5]]
class Sequences {
 public:
  /// No batch at all. Ops refuse it.
  Sequences();
  /// Moving copies the two handles, so the source stays a valid batch.
  Sequences(const Sequences&) = default;
  Sequences& operator=(const Sequences&) & = default;
  /// `values` is [sum of lengths, ...].
  Sequences(Tensor values, std::vector<Index> lengths);

  /// The first `lengths[i]` steps of each row of a [batch, time, ...] tensor.
  static Sequences from_padded(const Tensor& padded, std::vector<Index> lengths);

  bool defined() const { return values_.defined(); }
  /// [tokens, ...]
  const Tensor& values() const { return values_; }
  const std::vector<Index>& lengths() const { return layout_->lengths; }
  /// Where each sequence starts in `values()`, and then where the last one ends.
  const std::vector<Index>& offsets() const { return layout_->offsets; }
  /// The number of sequences.
  Index size() const { return static_cast<Index>(lengths().size()); }
  Index max_length() const { return layout_->max_length; }

  /// One sequence, [length, ...], as a view. A negative position counts from the end.
  Tensor operator[](WholeNumber position) const;
  /// The same lengths around other values, one row per token.
  Sequences with_values(Tensor values) const;
  /// [batch, max_length, ...], filled out with `fill`.
  Tensor padded(double fill = 0) const;

 private:
  struct Layout {
    std::vector<Index> lengths;
    std::vector<Index> offsets{0};
    Index max_length = 0;
  };

  Tensor values_;
  std::shared_ptr<const Layout> layout_;
};

std::string to_string(const Sequences& sequences);
std::ostream& operator<<(std::ostream& stream, const Sequences& sequences);

}  // namespace heed

template <>
struct fmt::formatter<heed::Sequences> : heed::detail::ToStringFormatter {};
