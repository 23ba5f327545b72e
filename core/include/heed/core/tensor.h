// The n-dimensional array that every op takes and returns.
#pragma once

#include <heed/core/shape.h>

#include <iosfwd>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

// `x[rows, columns]` would mean `x[columns]`.
#if defined(__clang__)
#pragma clang diagnostic error "-Wdeprecated-comma-subscript"
#else
#pragma GCC diagnostic error "-Wcomma-subscript"
#endif

namespace heed {

class Tensor;

namespace detail {

class Storage;
struct TensorAccess;

/// All that core knows of autograd: where a tensor's gradient goes.
class Tracker {
 public:
  virtual ~Tracker() = default;
  virtual bool requires_grad() const = 0;
  /// Whether an op on this thread would now record its gradient.
  virtual bool is_followed() const = 0;
  virtual bool has_grad() const = 0;
  virtual Tensor grad() const = 0;
  /// Hears that the elements of `x` are being read as plain numbers.
  virtual void on_elements_read(const Tensor& x) const = 0;
  /// Records that row i of `result` is row `rows[i]` of `source`, or a constant where that is -1.
  /// Both are read as matrices of `width` columns.
  virtual void record_rows(const char* op, const Tensor& source, Tensor& result,
                           std::vector<Index> rows, Index width) const = 0;
};

struct Slot {
  // The kinds of tracker other than a tape.
  static constexpr int leaf = -1, view_of_leaf = -2, severed = -3;

  std::shared_ptr<Tracker> tracker;
  int value = leaf;  // The position on the tracker's tape, or one of those kinds.
  bool operator==(const Slot&) const = default;
};

template <Number T>
using Widened =
    std::conditional_t<std::is_floating_point_v<T> || std::same_as<T, bool>, double, Index>;

}  // namespace detail

/// A handle to an n-dimensional array. Copies and views share the elements, which only `assign`
/// and `write` change. Any number of threads may use a const tensor at once.
///
///     const Tensor x = tensor<float>({{1, 2}, {3, 4}});
///     x.size(-1);           // 2
///     x.at<float>({1, 0});  // 3
class Tensor {
 public:
  /// No tensor at all, as for an absent bias. Ops refuse it.
  Tensor() noexcept {}  // Not `= default`, which would clear every byte with a slow instruction.
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  /// Points this handle at other elements. `x[0] = y` would change nothing, so it does not compile:
  /// see `assign`.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;

  bool defined() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  Index size(Axis axis) const { return shape_[static_cast<int>(axis)]; }
  Index numel() const { return numel_; }
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const { return contiguous_; }

  /// One entry of the first axis, as a view. A negative position counts from the end.
  Tensor operator[](WholeNumber position) const;
  /// As in NumPy, the entries at i64 positions, or where a boolean mask on the leading axes is
  /// true. They are a copy, which is const so that `x[mask].assign(y)` does not compile.
  const Tensor operator[](const Tensor& which) const;  // Defined by autograd.

  /// The only element, converted to T.
  template <Number T>
  T item() const {
    return static_cast<T>(element<detail::Widened<T>>(nullptr));
  }
  /// One element, converted to T. Negative positions count from the end.
  template <Number T>
  T at(const Shape& position) const {
    return static_cast<T>(element<detail::Widened<T>>(&position));
  }
  /// All elements in row-major order, converted to T.
  template <Number T>
  std::vector<T> to_vector() const {
    if constexpr (Element<T> && !std::same_as<T, bool>) {
      std::vector<T> values(numel_);
      copy_out(values.data(), dtype_of<T>);
      return values;
    } else {
      const auto values = to_vector<detail::Widened<T>>();
      return {values.begin(), values.end()};
    }
  }
  /// The elements of a contiguous tensor of T, without a copy, for as long as the tensor lives.
  template <Element T>
  std::span<const T> data() const& {
    return {static_cast<const T*>(bytes("data", dtype_of<T>)), static_cast<std::size_t>(numel_)};
  }
  template <Element T>
  std::span<const T> data() const&& = delete;

  /// Changes a contiguous tensor in place, through every handle to it. A tape that saved the old
  /// values will refuse to use the new ones.
  ///
  ///     x.write<float>([](std::span<float> values) { values[0] = 1; });
  template <Element T, std::invocable<std::span<T>> Fill>
  void write(Fill&& fill) {
    T* elements = static_cast<T*>(bytes("write", dtype_of<T>));
    const WriteScope scope(*this);
    fill(std::span<T>(elements, static_cast<std::size_t>(numel_)));
  }
  /// Overwrites the elements with those of `source`, of the same shape and dtype. Writes have no
  /// derivative, so it is an error where one would be needed.
  void assign(const Tensor& source);

  /// A new leaf on the same elements: `backward` will leave its gradient in `grad()`.
  [[nodiscard]] Tensor with_grad() const;  // Defined by autograd.
  /// The same elements as a constant.
  [[nodiscard]] Tensor detach() const;
  /// Whether this is a trainable leaf, a view of one, or a value on a live tape.
  bool requires_grad() const { return slot_.tracker && slot_.tracker->requires_grad(); }
  bool has_grad() const { return slot_.tracker && slot_.tracker->has_grad(); }
  /// A leaf's accumulated gradient; an error where there is none.
  Tensor grad() const;
  /// Takes a leaf's gradient away, as an optimiser's step does.
  void clear_grad() const;  // Defined by autograd.

 private:
  friend struct detail::TensorAccess;

  class WriteScope {
   public:
    explicit WriteScope(const Tensor& target);
    WriteScope(const WriteScope&) = delete;
    WriteScope& operator=(const WriteScope&) = delete;
    ~WriteScope();

   private:
    std::shared_ptr<detail::Storage> storage_;
  };

  template <class T>
  T element(const Shape* position) const;
  void copy_out(void* destination, DType dtype) const;
  void* bytes(const char* op, DType dtype) const;

  std::shared_ptr<detail::Storage> storage_;
  detail::Slot slot_;
  std::byte* first_ = nullptr;
  Shape shape_;
  Shape strides_;  // In elements; 0 along an expanded axis.
  Index numel_ = 0;
  DType dtype_ = DType::f32;
  bool contiguous_ = true;
};

using NamedTensors = std::map<std::string, Tensor>;  ///< As PyTorch's `state_dict`.

/// Nested rows, shortened if there are over 200 elements. fmt and streams print the same.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace heed

template <>
struct fmt::formatter<heed::Tensor> : heed::detail::ToStringFormatter {};
