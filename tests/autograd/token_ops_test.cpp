#include "tests/support/numbers.h"

namespace {

// `op(x, axis)` gives on sequences what it gives on their values, and refuses the token axis.
template <class Op>
void check_within_tokens(const char* expression, Op op) {
  CAPTURE(expression);
  const Sequences x(randn({5, 2, 4}), {2, 0, 3});
  const Sequences y = op(x, -1);
  CHECK(y.lengths() == x.lengths());
  CHECK(difference(y.values(), op(x.values(), -1)) == 0);
  CHECK(op(Sequences(zeros({0, 2, 4}), {0, 0}), -1).lengths() == Ids{0, 0});
  CHECK_ERROR(op(x, 0), "token");
  CHECK_THROWS_AS(op(Sequences(), -1), Error);
}

}  // namespace

#define WITHIN_TOKENS(...) \
  check_within_tokens(#__VA_ARGS__, [](const auto& x, int axis) { return __VA_ARGS__; })

TEST_CASE("Ops along an axis work within each token of sequences") {
  WITHIN_TOKENS(sum(x, {1, axis}, {.keepdim = true}));
  WITHIN_TOKENS(mean(x, axis));
  WITHIN_TOKENS(prod(x, axis));
  WITHIN_TOKENS(logsumexp(x, axis));
  WITHIN_TOKENS(var(x, axis, {.correction = 0}));
  WITHIN_TOKENS(stddev(x, axis));
  WITHIN_TOKENS(max(x, axis));
  WITHIN_TOKENS(min(x, axis));
  WITHIN_TOKENS(any(x > 1, axis));
  WITHIN_TOKENS(all(isfinite(log(x + 1)), axis));
  WITHIN_TOKENS(argmax(x, axis, {.keepdim = true}));
  WITHIN_TOKENS(argmin(x, axis));
  WITHIN_TOKENS(cumsum(x, axis));
  WITHIN_TOKENS(cumprod(x, axis));
  WITHIN_TOKENS(norm(x, axis, {.p = 1}));
  WITHIN_TOKENS(normalize(x, axis));
  WITHIN_TOKENS(cosine_similarity(x, leaky_relu(x, 0.5), axis));
  WITHIN_TOKENS(cosine_similarity(arange(4.0), x, axis));
  WITHIN_TOKENS(sort(x, axis, {.descending = true}).values);
  WITHIN_TOKENS(topk(x, 2, axis).indices);
  WITHIN_TOKENS(gather(x, axis, argsort(x)));
  WITHIN_TOKENS(scatter_add(zeros_like(x), axis, argsort(x), x + ones_like(x)));
  WITHIN_TOKENS(index_select(x, axis, tensor({1, 1})));
  WITHIN_TOKENS(scatter(x, axis, argsort(x, axis), x));
  WITHIN_TOKENS(one_hot(argmax(x, axis), 4));
  WITHIN_TOKENS(embedding(argmax(x, axis), eye(4)));
  WITHIN_TOKENS(multinomial(one_hot(argmax(x, axis), 4)));
  WITHIN_TOKENS(flatten(x, axis * 2));
  WITHIN_TOKENS(transpose(x, 1, axis));
  WITHIN_TOKENS(unsqueeze(x, axis));
  WITHIN_TOKENS(squeeze(slice(x, -1, 3), axis));
  WITHIN_TOKENS(slice(x, axis, 1, to_end, 2));
  WITHIN_TOKENS(select(x, axis, 1));
  WITHIN_TOKENS(split(x, 3, axis)[1]);
  WITHIN_TOKENS(split(x, {1, 3}, axis)[1]);
  WITHIN_TOKENS(chunk(x, 2, axis)[1]);
  WITHIN_TOKENS(unbind(x, axis)[2]);
  WITHIN_TOKENS(unfold(x, axis, 2));
  WITHIN_TOKENS(flip(x, axis));
  WITHIN_TOKENS(stack({x, full_like(x, 2)}, axis));
  WITHIN_TOKENS(pad(x, axis, 1, 2, 7));
  WITHIN_TOKENS(repeat(x, {axis + 2, 1, 3}));
  WITHIN_TOKENS(repeat_interleave(x, 2, axis));
  WITHIN_TOKENS(repeat_interleave(x, tensor({1, 0, 2, 1}), axis));
  WITHIN_TOKENS(roll(x, 1, axis));
  WITHIN_TOKENS(tril(x, 1) + triu(flip(x, axis)));
}

#undef WITHIN_TOKENS

TEST_CASE("No op within tokens mixes them") {
  const Sequences x(randn({4, 4}), {1, 3});
  CHECK(reshape(x, {-1, 2, 2}).values().shape() == Shape{4, 2, 2});
  CHECK_ERROR(reshape(x, {2, -1}), "does not start with the 4 tokens");
  CHECK_ERROR(tril(x), "tril: works within each token");
  CHECK_ERROR(sum(sum(x, -1), -1), "axis -1 of [4] is the token axis");
  CHECK_ERROR(cosine_similarity(x, ones({4, 1, 4})), "across their tokens");
  CHECK_ERROR(cosine_similarity(unsqueeze(x, 1), x), "across their tokens");
  CHECK_ERROR(gather(x, 1, Sequences(argsort(x.values()), {2, 2})),
              "has the length 1 in one batch");
}
