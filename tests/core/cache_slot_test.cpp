#include "autograd/internal/products.h"
#include "tests/support/at_once.h"
#include "tests/support/numbers.h"

TEST_CASE("A cache slot keeps the latest 16 views of one generation") {
  detail::CacheSlot<Index> slot;
  Index made = 0;
  const auto get = [&](Index view, Index generation) {
    return *slot.find_or_make({view}, generation, [&] { return made++; });
  };
  for (int pass = 0; pass < 2; ++pass) {
    for (Index view = 0; view < 16; ++view) CHECK(get(view, 0) == view);
  }
  CHECK(get(16, 0) == 16);
  CHECK(get(1, 0) == 1);
  CHECK(get(0, 0) == 17);
  CHECK(get(0, 1) == 18);
  slot.clear();
  CHECK(get(0, 1) == 19);
}

TEST_CASE("A packed weight is kept until a write or a loan, and again after it") {
  Tensor weight = ones({8, 8});
  const auto packed = [&] { return detail::packed_copy<float>(weight); };
  const auto first_element = [&] { return *packed()->panels().data; };
  const auto is_kept = [&] {
    const auto earlier = packed();
    return packed() == earlier;
  };
  CHECK(is_kept());
  weight.assign(full({8, 8}, 2));
  CHECK(first_element() == 2);
  {
    const detail::Loan loan = detail::lend("test", weight, false);
    CHECK_FALSE(is_kept());
    *static_cast<float*>(loan.data) = 3;
  }
  CHECK(first_element() == 3);
  CHECK(is_kept());
}

TEST_CASE("Threads multiply by a weight while another lends it out", "[threads]") {
  const Tensor weight = ones({32, 32}), x = ones({2, 32});
  const auto wrong_products = at_once(3, [&](int thread) {
    int wrong = 0;
    for (int i = 0; i < 300; ++i) {
      if (thread == 0) detail::lend("test", weight, false);
      wrong += sum(linear(x, weight)).item<int>() != 2 * 32 * 32;
    }
    return wrong;
  });
  CHECK(wrong_products == std::vector<int>(3, 0));
}
