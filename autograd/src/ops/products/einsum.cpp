#include <heed/autograd/arithmetic.h>
#include <heed/autograd/einsum.h>
#include <heed/autograd/matrices.h>
#include <heed/autograd/products.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>

#include <algorithm>
#include <array>

#include "core/internal/checks.h"

namespace heed {
using namespace detail;

namespace {

// One character for each axis: a letter, or for the axes of an ellipsis the digits up to 7, which
// line up at the end as broadcasting does.
using Subscripts = std::string;

Subscripts ellipsis_of(Index axes) { return Subscripts("01234567").substr(8 - axes); }

bool has_label(const Subscripts& labels, char label) { return labels.find(label) != labels.npos; }

// Those of `labels` that are, or are not, among `others`.
Subscripts labels_where(Subscripts labels, const Subscripts& others, bool among) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != among; });
  return labels;
}

class Contraction {
 public:
  Contraction(std::string_view equation, const std::vector<Tensor>& operands)
      : equation_(equation), operands_(operands) {
    parse();
    sizes_.fill(1);
    for (const Factor& factor : factors_) collect_sizes(factor);
    for (Factor& factor : factors_) simplify(factor);
  }

  Tensor result() {
    for (std::size_t i = 0; i < factors_.size(); ++i)
      sum_unneeded(factors_[i], needed_beyond(i, i));
    while (factors_.size() > 1) {
      const auto [i, j] = smallest_pair();
      factors_[i] = product(factors_[i], factors_[j], needed_beyond(i, j));
      factors_.erase(factors_.begin() + j);
    }
    return arranged(factors_[0], output_);
  }

 private:
  struct Factor {
    Tensor values;
    Subscripts labels;
  };

  Error error(const std::string& problem) const {
    std::string shapes;
    for (const Tensor& x : operands_) shapes += (shapes.empty() ? "" : ", ") + to_string(x.shape());
    return Error("einsum: {}, for \"{}\" on {}", problem, equation_,
                 shapes.empty() ? "nothing" : shapes);
  }

  // `text` with its ellipsis, if any, as `hidden` axes.
  Subscripts spelled_out(std::string text, Index hidden) const {
    const std::size_t dots = text.find("...");
    if (dots != text.npos) text.erase(dots, 3);
    for (const char c : text) {
      if ((c < 'a' || c > 'z') && (c < 'A' || c > 'Z'))
        throw error(fmt::format("'{}' is not a letter or part of one ellipsis", c));
    }
    return dots == text.npos ? text : text.insert(dots, ellipsis_of(hidden));
  }

  void parse() {
    std::string text(equation_);
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    const std::string inputs = text.substr(0, arrow) + ',';
    if (std::ranges::count(inputs, ',') != std::ssize(operands_))
      throw error(fmt::format("the equation has {} operand(s)", std::ranges::count(inputs, ',')));
    Subscripts used;
    Index widest = 0;
    for (std::size_t start = 0; const Tensor& x : operands_) {
      const std::string term = inputs.substr(start, inputs.find(',', start) - start);
      start += term.size() + 1;
      const Index hidden = std::max<Index>(0, x.rank() - std::ssize(spelled_out(term, 0)));
      factors_.push_back({x, spelled_out(term, hidden)});
      if (std::ssize(factors_.back().labels) != x.rank())
        throw error(fmt::format("\"{}\" does not name the axes of {}", term, x.shape()));
      used += factors_.back().labels;
      widest = std::max(widest, hidden);
    }
    if (arrow != text.npos) {
      output_ = spelled_out(text.substr(arrow + 2), widest);
    } else {
      output_ = ellipsis_of(widest);
      for (char label = 'A'; label <= 'z'; ++label) {
        if (std::ranges::count(used, label) == 1) output_ += label;
      }
    }
    for (const char label : output_) {
      if (!has_label(used, label)) throw error(fmt::format("no operand has '{}'", label));
      if (std::ranges::count(output_, label) > 1)
        throw error(fmt::format("the output repeats '{}'", label));
    }
    if (output_.size() > Shape::max_rank) throw error("the output has too many axes");
  }

  Index& size_of(char label) { return sizes_[static_cast<unsigned char>(label)]; }

  Shape shape_of(const Subscripts& labels) {
    Shape shape;
    for (const char label : labels) shape.push_back(size_of(label));
    return shape;
  }

  void collect_sizes(const Factor& factor) {
    for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
      const char label = factor.labels[axis];
      const Index size = factor.values.size(axis);
      const Index own = factor.values.size(factor.labels.find(label));
      if (size != own || (size != 1 && size_of(label) != 1 && size != size_of(label))) {
        throw error(fmt::format("'{}' has the sizes {} and {}",
                                label < 'A' ? "..." : std::string(1, label),
                                size != own ? own : size_of(label), size));
      }
      if (size != 1) size_of(label) = size;
    }
  }

  // Takes the diagonals, and removes the axes that are broadcast.
  void simplify(Factor& factor) {
    Subscripts& labels = factor.labels;
    for (std::size_t axis = 0; axis < labels.size();) {
      const char label = labels[axis];
      if (const std::size_t other = labels.find(label, axis + 1); other != labels.npos) {
        factor.values = diagonal(factor.values, 0, axis, other);
        labels.erase(other, 1).erase(axis, 1).push_back(label);
      } else if (factor.values.size(axis) != size_of(label)) {
        factor.values = squeeze(factor.values, axis);
        labels.erase(axis, 1);
      } else {
        ++axis;
      }
    }
  }

  // The labels of the output, and of every factor but these two.
  Subscripts needed_beyond(std::size_t i, std::size_t j) const {
    Subscripts needed = output_;
    for (std::size_t k = 0; k < factors_.size(); ++k) {
      if (k != i && k != j) needed += factors_[k].labels;
    }
    return needed;
  }

  static Axes axes_of(const Factor& factor, const Subscripts& labels) {
    Axes axes;
    for (const char label : labels) axes.push_back(static_cast<Index>(factor.labels.find(label)));
    return axes;
  }

  static Tensor arranged(const Factor& factor, const Subscripts& labels) {
    return permute(factor.values, axes_of(factor, labels));
  }

  static void sum_unneeded(Factor& factor, const Subscripts& needed) {
    const Subscripts unneeded = labels_where(factor.labels, needed, false);
    if (unneeded.empty()) return;
    factor = {sum(factor.values, axes_of(factor, unneeded)),
              labels_where(factor.labels, needed, true)};
  }

  std::pair<std::size_t, std::size_t> smallest_pair() {
    std::pair<std::size_t, std::size_t> best{0, 1};
    double smallest = INFINITY;
    for (std::size_t j = 1; j < factors_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const Subscripts &a = factors_[i].labels, &b = factors_[j].labels;
        double size = 1;
        for (const char label :
             labels_where(a + labels_where(b, a, false), needed_beyond(i, j), true))
          size *= static_cast<double>(size_of(label));
        if (size < smallest) best = {i, j};
        smallest = std::min(smallest, size);
      }
    }
    return best;
  }

  // [batch, rows, inner] by [batch, inner, columns], where each of those is any number of labels.
  Factor product(const Factor& a, const Factor& b, const Subscripts& needed) {
    const Subscripts shared = labels_where(a.labels, b.labels, true);
    const Subscripts batch = labels_where(shared, needed, true);
    const Subscripts inner = labels_where(shared, needed, false);
    const Subscripts rows = labels_where(a.labels, shared, false);
    const Subscripts columns = labels_where(b.labels, shared, false);
    const Subscripts labels = batch + rows + columns;
    if (labels.size() > Shape::max_rank) throw error("a partial product has too many axes");
    const Index count = shape_of(batch).numel(), m = shape_of(rows).numel(),
                k = shape_of(inner).numel(), n = shape_of(columns).numel();
    const Tensor left = reshape(arranged(a, batch + rows + inner), {count, m, k});
    const Tensor right = reshape(arranged(b, batch + inner + columns), {count, k, n});
    const bool suits_matmul = is_floating(left.dtype()) && k > 0 && m * n > 1;
    const Tensor y = k == 1         ? left * right
                     : suits_matmul ? matmul(left, count == 1 ? right[0] : right)
                                    : sum(unsqueeze(left, 3) * unsqueeze(right, 1), 2);
    return {reshape(y, shape_of(labels)), labels};
  }

  std::string_view equation_;
  const std::vector<Tensor>& operands_;
  std::vector<Factor> factors_;
  Subscripts output_;
  std::array<Index, 128> sizes_{};  // By label.
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  for (const Tensor& x : operands) {
    check_numeric("einsum", x);
    check_same_dtype("einsum", operands[0], x);
  }
  return Contraction(equation, operands).result();
}

}  // namespace heed
