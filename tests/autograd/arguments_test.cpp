// A flag or a fraction, as LibTorch takes them, must not pass for an axis or a count.
#include "tests/support/numbers.h"

namespace {

template <class Call, class Number>
constexpr bool takes = std::invocable<Call, const Tensor&, const Sequences&, Number>;

template <class Call>
constexpr bool takes_only_integers(Call) {
  return takes<Call, int> && takes<Call, std::size_t> && !takes<Call, bool> && !takes<Call, double>;
}

}  // namespace

#define CALL(...)                                                           \
  []([[maybe_unused]] const Tensor& x, [[maybe_unused]] const Sequences& s, \
     auto n) -> decltype(void(__VA_ARGS__)) {}

TEST_CASE("Axes and counts are integers, or the call does not compile", "[gradients]") {
  CHECK(takes_only_integers(CALL(var(x, n))));
  CHECK(takes_only_integers(CALL(sum(x, {0, n}))));
  CHECK(takes_only_integers(CALL(max(x, n))));
  CHECK(takes_only_integers(CALL(argmax(x, n))));
  CHECK(takes_only_integers(CALL(softmax(x, n))));
  CHECK(takes_only_integers(CALL(softmax(s, n))));
  CHECK(takes_only_integers(CALL(cumsum(x, n))));
  CHECK(takes_only_integers(CALL(squeeze(x, n))));
  CHECK(takes_only_integers(CALL(transpose(x, 0, n))));
  CHECK(takes_only_integers(CALL(split(x, 2, n))));
  CHECK(takes_only_integers(CALL(stack({x, x}, n))));
  CHECK(takes_only_integers(CALL(select(x, 0, n))));
  CHECK(takes_only_integers(CALL(pad(x, 1, 2, n))));
  CHECK(takes_only_integers(CALL(topk(x, 3, n))));
  CHECK(takes_only_integers(CALL(multinomial(x, n))));
  CHECK(takes_only_integers(CALL(x.size(n))));
  CHECK(takes_only_integers(CALL(x[n])));
  CHECK(takes_only_integers(CALL(s[n])));
  CHECK(takes_only_integers(CALL(zeros(n))));
  const auto drop = CALL(dropout(x, n));
  CHECK(takes<decltype(drop), double>);
  CHECK_FALSE(takes<decltype(drop), bool>);
}

#undef CALL
