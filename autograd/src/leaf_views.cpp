#include "autograd/src/leaf_views.h"

#include <heed/core/creation.h>

#include <algorithm>

#include "autograd/internal/op.h"
#include "autograd/src/scoped_value.h"
#include "core/kernels/elementwise.h"

namespace heed::detail {
namespace {

class LeafView final : public TrackerBase {
 public:
  explicit LeafView(Tensor leaf) : leaf(std::move(leaf)) {}

  bool requires_grad() const override { return leaf.requires_grad(); }
  bool is_followed() const override { return leaf_of(leaf)->is_followed(); }
  Tensor grad() const override {
    throw Error("grad: only leaves keep a gradient; this is a view of one, so ask that leaf");
  }

  const Tensor leaf;
};

// False only if no element appears twice in `x`, as it does after `expand` or `unfold`.
bool may_overlap(const Tensor& x) {
  std::vector<std::pair<Index, Index>> axes;  // Strides and sizes.
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.size(axis) > 1) axes.emplace_back(strides(x)[axis], x.size(axis));
  }
  std::ranges::sort(axes);
  Index reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

// Records `part` as a view of `leaf`, in row-major order, that starts at `offset`.
void record_placement(const Tensor& leaf, Tensor& part, Index offset) {
  const auto place = [shape = part.shape(), steps = strides(part), offset](const Tensor& whole) {
    return strided(whole, shape, steps, offset);
  };
  if (may_overlap(part)) {
    const Tensor positions = place(heed::arange(leaf.numel()));
    return record_row_sources("view", leaf, part, positions.to_vector<Index>(), 1);
  }
  if (Op op{"view", leaf}) {
    op.record_formula(part, [leaf = op.input(leaf), place, offset](const Tensor& grad) {
      leaf.add_part(
          grad,
          [place](const Tensor& to, const Tensor& g) { kernels::add_to(view(place(to)), view(g)); },
          [place, offset](const Tensor& whole) {
            Tensor picked = place(dense(whole));
            record_placement(whole, picked, offset);
            return picked;
          });
    });
  }
}

}  // namespace

const Tensor* viewed_leaf(const Tensor& x) {
  const Slot& slot = TensorAccess::slot(x);
  if (slot.value == Slot::view_of_leaf) return &static_cast<const LeafView&>(*slot.tracker).leaf;
  return leaf_of(x) != nullptr ? &x : nullptr;
}

void track_view(const Tensor& source, Tensor& result) {
  const Tensor* leaf = viewed_leaf(source);
  if (leaf == nullptr || TensorAccess::storage(source) != TensorAccess::storage(result)) return;
  Recording* tape = Recording::innermost();
  if (tape != nullptr && !tape->records) return;  // A paused tape asks for constants.
  Slot& slot = TensorAccess::slot(result);
  auto tracker = std::make_shared<LeafView>(*leaf);
  if (tape != nullptr && slot.value >= 0) tape->place_view(tracker, slot.value);
  slot = {std::move(tracker), Slot::view_of_leaf};
}

void track_view_or_copy(const Tensor& source, Tensor& result) {
  if (TensorAccess::storage(source) == TensorAccess::storage(result))
    return track_view(source, result);
  if (Recording::innermost() == nullptr && source.requires_grad())
    sever(result, Severance::copied_view);
}

void enter_view(const char* op, const Tensor& view) {
  Recording& tape = *Recording::innermost();
  if (tape.find(view) >= 0) return;
  const Tensor& leaf = *viewed_leaf(view);
  if (!leaf.is_contiguous()) {
    throw Error(
        "{}: an input {} is a view of a leaf that is not contiguous, and was made before this "
        "tape; make the view on the tape, or detach() it",
        op, view.shape());
  }
  const ScopedValue none(tape.segment, nullptr);  // A second run would find the view there.
  Tensor recorded = view.detach();
  record_placement(leaf, recorded, element_offset(view) - element_offset(leaf));
  tape.place_view(TensorAccess::slot(view).tracker, TensorAccess::slot(recorded).value);
}

}  // namespace heed::detail
