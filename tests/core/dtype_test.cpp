#include "core/kernels/view.h"
#include "tests/support/numbers.h"

TEST_CASE("A dispatch on a dtype gives its own type, or an error") {
  const auto own_dtype = []<class T>() { return dtype_of<T>; };
  for (const DType dtype : {DType::f32, DType::f64, DType::i64, DType::boolean}) {
    CHECK(kernels::with_element(dtype, own_dtype) == dtype);
    CHECK(kernels::with_element(dtype, []<class T>() -> Index { return sizeof(T); }) ==
          element_size(dtype));
  }
  CHECK_ERROR(kernels::with_float(DType::i64, own_dtype), "needs f32 or f64, not i64");
  CHECK_ERROR(kernels::with_number(DType::boolean, own_dtype),
              "needs f32, f64 or i64, not boolean");

  const auto unknown = static_cast<DType>(99);
  CHECK_ERROR(kernels::with_element(unknown, own_dtype), "not DType(99)");
  CHECK_ERROR(element_size(unknown), "not DType(99)");
  CHECK_ERROR(zeros({2}, unknown), "zeros: 0 is not a value of DType(99)");
}
