// DLPack both ways, with no copy: how NumPy, PyTorch, JAX and others exchange arrays. This header
// needs `<dlpack/dlpack.h>` (Debian's libdlpack-dev), so `<heed/heed.h>` leaves it out.
//
// `Managed` is DLManagedTensor or, from DLPack 1.0, DLManagedTensorVersioned.
#pragma once

#include <dlpack/dlpack.h>
#include <heed/core/blob.h>

namespace heed {

struct DLPackOptions {
  /// Tells the consumer not to write, which only a DLManagedTensorVersioned can. A read-only tensor
  /// always goes out so.
  bool read_only = false;
};

namespace detail {

template <class Managed>
concept VersionedDLPack = requires(Managed managed) {
  managed.flags;
};

// DLPACK_FLAG_BITMASK_READ_ONLY and kDLBool, which older headers lack.
inline constexpr std::uint64_t dlpack_read_only = 1;
inline constexpr std::uint8_t dlpack_bool = 6;

inline DLDataType dlpack_type(DType dtype) {
  const auto bits = static_cast<std::uint8_t>(8 * element_size(dtype));
  switch (dtype) {
    case DType::f32:
    case DType::f64: return {kDLFloat, bits, 1};
    case DType::i64: return {kDLInt, bits, 1};
    case DType::boolean: return {dlpack_bool, bits, 1};
  }
  throw_wrong_dtype(dtype);
}

inline DType dtype_from_dlpack(DLDataType type) {
  for (const DType dtype : {DType::f32, DType::f64, DType::i64, DType::boolean}) {
    const DLDataType known = dlpack_type(dtype);
    if (type.code == known.code && type.bits == known.bits && type.lanes == 1) return dtype;
  }
  throw Error(
      "from_dlpack: takes float32, float64, int64 or bool, not the type code {} with {} bits and "
      "{} lanes; convert the array first",
      int{type.code}, int{type.bits}, type.lanes);
}

}  // namespace detail

/// Lends the elements of `x`, which must not require a gradient. They live until the consumer calls
/// the result's `deleter`.
template <class Managed = DLManagedTensor>
[[nodiscard]] Managed* to_dlpack(const Tensor& x, const DLPackOptions& options = {}) {
  const bool read_only = options.read_only || is_read_only(x);
  if (read_only && !detail::VersionedDLPack<Managed>) {
    throw Error(
        "to_dlpack: a DLManagedTensor cannot say that this tensor {} is read-only; ask for a "
        "DLManagedTensorVersioned, or clone it",
        x.shape());
  }
  struct Export {
    Managed managed;
    Shape shape;
    detail::Loan loan;
  };
  auto* context = new Export{{}, x.shape(), detail::lend("to_dlpack", x, read_only)};
  Managed& managed = context->managed;
  managed.dl_tensor = {context->loan.data,
                       {kDLCPU, 0},
                       x.rank(),
                       detail::dlpack_type(x.dtype()),
                       const_cast<Index*>(context->shape.begin()),
                       const_cast<Index*>(context->loan.strides.begin()),
                       0};
  managed.manager_ctx = context;
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  if constexpr (detail::VersionedDLPack<Managed>) {
    managed.version = {1, 0};
    managed.flags = read_only ? detail::dlpack_read_only : 0;
  }
  return &managed;
}

/// Takes over `managed`, and calls its deleter once no tensor uses the elements. If this throws,
/// `managed` is still the caller's.
template <class Managed>
Tensor from_dlpack(Managed* managed) {
  if (managed == nullptr) throw Error("from_dlpack: the tensor is null");
  bool read_only = false;
  if constexpr (detail::VersionedDLPack<Managed>) {
    if (managed->version.major != 1)
      throw Error("from_dlpack: reads DLPack 1, not {}", managed->version.major);
    read_only = (managed->flags & detail::dlpack_read_only) != 0;
  }
  const DLTensor& array = managed->dl_tensor;
  if (const auto device = array.device.device_type; device != kDLCPU && device != kDLCUDAHost)
    throw Error("from_dlpack: takes CPU memory, not the device type {}", static_cast<int>(device));
  if (array.ndim < 0 || array.ndim > Shape::max_rank)
    throw Error("from_dlpack: takes 0 to {} axes, not {}", Shape::max_rank, array.ndim);
  if (array.ndim > 0 && array.shape == nullptr) throw Error("from_dlpack: the shape is null");

  const auto sizes = [&](const Index* first) {
    return Shape(std::vector(first, first + array.ndim));
  };
  BlobOptions options;
  if (array.strides != nullptr) options.strides = sizes(array.strides);
  if (managed->deleter != nullptr) options.deleter = [managed] { managed->deleter(managed); };
  const char* data = static_cast<const char*>(array.data);
  return detail::borrow("from_dlpack",
                        {data == nullptr ? data : data + array.byte_offset,
                         detail::dtype_from_dlpack(array.dtype), read_only},
                        sizes(array.shape), options);
}

}  // namespace heed
