#include <heed/core/sequences.h>

#include <ostream>

#include "core/internal/tensor_access.h"

namespace heed {
namespace {

constexpr Index most_printed_whole = 200;
constexpr Index printed_at_each_end = 3;

// The positions to print along an axis, with -1 for the part left out.
std::vector<Index> printed_positions(Index size, bool shorten) {
  std::vector<Index> positions;
  for (Index i = 0; i < size; ++i) {
    if (shorten && i == printed_at_each_end && size > 2 * printed_at_each_end + 1) {
      positions.push_back(-1);
      i = size - printed_at_each_end;
    }
    positions.push_back(i);
  }
  return positions;
}

std::string element_text(const Tensor& x) {
  switch (x.dtype()) {
    case DType::f32:
    case DType::f64: return fmt::format("{:.6g}", x.item<double>());
    case DType::i64: return std::to_string(x.item<Index>());
    case DType::boolean: return x.item<bool>() ? "true" : "false";
  }
  detail::throw_wrong_dtype(x.dtype());
}

class TensorPrinter {
 public:
  explicit TensorPrinter(bool shorten) : shorten_(shorten) {}

  // The first pass finds the widest element, so that the second can align the columns.
  std::string aligned(const Tensor& x, int indent) {
    if (x.rank() > 1) text(x, indent);
    pad_to_ = x.rank() > 1 ? widest_ : 0;
    return text(x, indent);
  }

 private:
  std::string text(const Tensor& x, int indent) {
    if (x.rank() == 0) {
      const std::string element = element_text(x);
      widest_ = std::max(widest_, element.size());
      return fmt::format("{:>{}}", element, pad_to_);
    }
    const std::string separator =
        x.rank() == 1 ? ", " : "," + std::string(x.rank() - 1, '\n') + std::string(indent + 1, ' ');
    std::string rows;
    for (const Index i : printed_positions(x.size(0), shorten_)) {
      if (i != 0) rows += separator;
      rows += i < 0 ? "..." : text(detail::selected(x, 0, i), indent + 1);
    }
    return "[" + rows + "]";
  }

  bool shorten_;
  std::size_t widest_ = 0;
  std::size_t pad_to_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "(undefined)";
  if (tensor.numel() == 0) return fmt::format("[] ({} {})", tensor.dtype(), tensor.shape());
  const bool shorten = tensor.numel() > most_printed_whole;
  const std::string text = TensorPrinter(shorten).aligned(tensor, 0);
  return shorten ? fmt::format("{} ({} {})", text, tensor.dtype(), tensor.shape()) : text;
}

std::string to_string(const Sequences& sequences) {
  const Tensor& values = sequences.values();
  if (!values.defined()) return "(undefined)";
  const bool shorten = std::max(values.numel(), sequences.size()) > most_printed_whole;
  std::string rows;
  for (const Index i : printed_positions(sequences.size(), shorten)) {
    if (i != 0) rows += ",\n ";
    rows +=
        i < 0 ? "..."
              : TensorPrinter(shorten).aligned(
                    detail::narrowed(values, 0, sequences.offsets()[i], sequences.lengths()[i]), 1);
  }
  return "{" + rows + "}";
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

std::ostream& operator<<(std::ostream& stream, const Sequences& sequences) {
  return stream << to_string(sequences);
}

}  // namespace heed
