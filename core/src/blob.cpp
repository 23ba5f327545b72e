#include <heed/core/blob.h>

#include "core/internal/checks.h"
#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

// The elements from a tensor's first to its last, gaps included.
Index blob_length(const char* op, const Shape& shape, const Shape& steps) {
  constexpr Index longest = Index{1} << 59;
  if (steps.rank() != shape.rank())
    throw Error("{}: the shape {} needs {} strides, not {}", op, shape, shape.rank(), steps);
  if (shape.numel() == 0) return 0;
  Index length = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    if (steps[axis] < 0) {
      throw Error("{}: a stride is negative in {}, for the shape {}; copy the array first", op,
                  steps, shape);
    }
    if (steps[axis] > (longest - length) / (shape[axis] - 1))
      throw Error("{}: the strides {} are too large for the shape {}", op, steps, shape);
    length += steps[axis] * (shape[axis] - 1);
  }
  return length;
}

// Calls `release` when its last copy goes, and only then lets go of `kept`.
std::shared_ptr<const void> releasing(std::shared_ptr<const void> kept,
                                      std::function<void()> release) {
  return {nullptr,
          [kept = std::move(kept), release = std::move(release)](const void*) { release(); }};
}

}  // namespace

Tensor borrow(const char* op, const Blob& blob, const Shape& shape, const BlobOptions& options) {
  check_sizes(op, shape);
  Shape steps = options.strides.value_or(contiguous_strides(shape));
  const auto length = static_cast<std::size_t>(blob_length(op, shape, steps));
  const auto size = static_cast<std::size_t>(element_size(blob.dtype));
  if (length > blob.capacity.value_or(length)) {
    throw Error("{}: the shape {} with the strides {} needs {} elements, and the buffer has {}", op,
                shape, steps, length, *blob.capacity);
  }
  if (length > 0 && blob.data == nullptr)
    throw Error("{}: the data of a tensor {} is null", op, shape);
  if (const auto excess = reinterpret_cast<std::uintptr_t>(blob.data) % size;
      length > 0 && excess > 0) {
    throw Error("{}: {} elements must lie at multiples of {} bytes, and these are off by {}", op,
                blob.dtype, size, excess);
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) steps[axis] = 1;  // Other libraries put anything there.
  }

  // Kernels expect even an empty tensor to have an address.
  static std::max_align_t nothing;
  void* data = length > 0 ? const_cast<void*>(blob.data) : &nothing;
  auto memory = std::make_shared<Storage>(
      static_cast<std::byte*>(data), length * size,
      options.deleter ? releasing(options.owner, options.deleter) : options.owner, blob.read_only);
  if (!options.stable) memory->add_outside_writer();
  return strided(TensorAccess::over(std::move(memory), blob.dtype), shape, steps);
}

Loan lend(const char* op, const Tensor& x, bool read_only) {
  check_defined(op, x);
  if (x.requires_grad()) {
    throw Error("{}: the gradient of this tensor {} would be lost; detach() it first", op,
                x.shape());
  }
  const std::shared_ptr<Storage>& memory = TensorAccess::storage(x);
  if (read_only) memory->note_outside_reader();
  if (read_only) return {TensorAccess::first(x), strides(x), memory};
  check_writable(op, x);
  memory->add_outside_writer();
  return {TensorAccess::first(x), strides(x),
          releasing(memory, [lent = memory.get()] { lent->remove_outside_writer(); })};
}

}  // namespace heed::detail

bool heed::is_read_only(const Tensor& x) {
  return x.defined() && detail::storage(x).is_read_only();
}
