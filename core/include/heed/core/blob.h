// Tensors over memory that is not heed's, with no copy. For DLPack, see dlpack.h.
#pragma once

#include <heed/core/tensor.h>

#include <functional>
#include <optional>

namespace heed {

struct BlobOptions {
  /// In elements, and not negative. By default, row-major with no gaps.
  std::optional<Shape> strides = {};
  /// Kept for as long as any tensor uses the memory.
  std::shared_ptr<const void> owner = {};
  /// Called once no tensor does, on whichever thread drops the last. It must not throw. With
  /// neither this nor `owner`, the memory must outlive every tensor and tape that uses it.
  std::function<void()> deleter = {};
  /// Promises that the memory changes only through this tensor and its views, if at all. heed then
  /// caches packed copies of weights, and does not hash what a tape saves.
  bool stable = false;
};

namespace detail {

struct Blob {
  const void* data;
  DType dtype;
  bool read_only;
  std::optional<std::size_t> capacity = {};  // In elements.
};

Tensor borrow(const char* op, const Blob& blob, const Shape& shape, const BlobOptions& options);

/// A tensor's memory, which code outside heed may use for as long as `keeper` lives.
struct Loan {
  void* data;
  Shape strides;
  std::shared_ptr<const void> keeper;
};

Loan lend(const char* op, const Tensor& x, bool read_only);

}  // namespace detail

/// A tensor over `data`, which is read-only if T is const. The owner may change the memory between
/// calls to heed. If this throws, the deleter is not called.
///
///     std::vector<float> pixels(28 * 28);
///     const Tensor image = from_blob(pixels.data(), {28, 28});
template <class T>
requires Element<std::remove_const_t<T>> Tensor from_blob(T* data, const Shape& shape,
                                                          const BlobOptions& options = {}) {
  return detail::borrow("from_blob", {data, dtype_of<std::remove_const_t<T>>, std::is_const_v<T>},
                        shape, options);
}

/// A tensor over a span. It is an error if the shape and strides reach beyond `data`.
template <class T, std::size_t extent>
requires Element<std::remove_const_t<T>> Tensor from_blob(std::span<T, extent> data,
                                                          const Shape& shape,
                                                          const BlobOptions& options = {}) {
  return detail::borrow(
      "from_blob", {data.data(), dtype_of<std::remove_const_t<T>>, std::is_const_v<T>, data.size()},
      shape, options);
}

/// Whether `x` lies in a const buffer, so that a write to it is an error.
bool is_read_only(const Tensor& x);

}  // namespace heed
