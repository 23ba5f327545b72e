#include <heed/autograd/matrices.h>
#include <heed/autograd/repeating.h>
#include <heed/autograd/token_ops.h>

#include "core/internal/checks.h"

namespace heed {
using namespace detail;

namespace {

// The values of `x`, after checking that all of `axes` are each token's own.
const Tensor& within_tokens(const char* op, const Sequences& x, const Axes& axes) {
  for (const Index axis : axes) token_features(op, x, axis);
  return x.values();
}

const Tensor& within_tokens(const char* op, const Sequences& x, Axis axis) {
  return token_features(op, x, axis);
}

void check_new_token_axis(const char* op, const Sequences& x, Axis axis) {
  if (checked_axis(op, x.values(), axis, 1) == 0)
    throw Error("{}: axis {} would come before the tokens of {}", op, Index{axis},
                x.values().shape());
}

std::vector<Sequences> each_like(const Sequences& x, const std::vector<Tensor>& pieces) {
  std::vector<Sequences> all;
  all.reserve(pieces.size());
  for (const Tensor& piece : pieces) all.push_back(x.with_values(piece));
  return all;
}

TokenTopK each_like(const Sequences& x, const TopK& found) {
  return {x.with_values(found.values), x.with_values(found.indices)};
}

Sequences each_like(const Sequences& x, const Tensor& values) { return x.with_values(values); }

}  // namespace

// The op `name` on the values of `x`, which works along `axes`.
#define HEED_WITHIN_TOKENS(name, axes, ...) \
  each_like(x, name(within_tokens(#name, x, axes), __VA_ARGS__))

#define HEED_TOKEN_OP(Result, name, Along, Options)                      \
  Result name(const Sequences& x, Along along, const Options& options) { \
    return HEED_WITHIN_TOKENS(name, along, along, options);              \
  }
HEED_TOKEN_OP(Sequences, sum, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, mean, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, prod, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, logsumexp, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, var, const Axes&, VarianceOptions)
HEED_TOKEN_OP(Sequences, stddev, const Axes&, VarianceOptions)
HEED_TOKEN_OP(Sequences, max, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, min, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, any, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, all, const Axes&, ReduceOptions)
HEED_TOKEN_OP(Sequences, argmax, Axis, ReduceOptions)
HEED_TOKEN_OP(Sequences, argmin, Axis, ReduceOptions)
HEED_TOKEN_OP(Sequences, norm, const Axes&, NormOptions)
HEED_TOKEN_OP(Sequences, normalize, Axis, NormalizeOptions)
HEED_TOKEN_OP(Sequences, argsort, Axis, SortOptions)
HEED_TOKEN_OP(TokenTopK, sort, Axis, SortOptions)
#undef HEED_TOKEN_OP

// Any other: the axes that it works along, the arguments after `x`, and their declarations.
#define HEED_UNBRACKETED(...) __VA_ARGS__
#define HEED_TOKEN_CALL(Result, name, axes, arguments, ...)            \
  Result name(const Sequences& x, __VA_ARGS__) {                       \
    return HEED_WITHIN_TOKENS(name, axes, HEED_UNBRACKETED arguments); \
  }
HEED_TOKEN_CALL(Sequences, softmax, axis, (axis), Axis axis)
HEED_TOKEN_CALL(Sequences, log_softmax, axis, (axis), Axis axis)
HEED_TOKEN_CALL(Sequences, cumsum, axis, (axis), Axis axis)
HEED_TOKEN_CALL(Sequences, cumprod, axis, (axis), Axis axis)
HEED_TOKEN_CALL(Sequences, squeeze, axis, (axis), Axis axis)
HEED_TOKEN_CALL(std::vector<Sequences>, unbind, axis, (axis), Axis axis)
HEED_TOKEN_CALL(TokenTopK, topk, axis, (k, axis), WholeNumber k, Axis axis)
HEED_TOKEN_CALL(Sequences, index_select, axis, (axis, indices), Axis axis, const Tensor& indices)
HEED_TOKEN_CALL(Sequences, multinomial, Axis(-1), (samples, options, random), WholeNumber samples,
                const MultinomialOptions& options, Generator& random)
HEED_TOKEN_CALL(Sequences, flatten, first, (first, last), Axis first, Axis last)
HEED_TOKEN_CALL(Sequences, slice, axis, (axis, start, stop, step), Axis axis, Index start,
                Index stop, Index step)
HEED_TOKEN_CALL(Sequences, select, axis, (axis, position), Axis axis, WholeNumber position)
HEED_TOKEN_CALL(std::vector<Sequences>, split, axis, (size, axis), Index size, Axis axis)
HEED_TOKEN_CALL(std::vector<Sequences>, split, axis, (sizes, axis), const std::vector<Index>& sizes,
                Axis axis)
HEED_TOKEN_CALL(std::vector<Sequences>, chunk, axis, (count, axis), WholeNumber count, Axis axis)
HEED_TOKEN_CALL(Sequences, unfold, axis, (axis, size, step), Axis axis, Index size, Index step)
HEED_TOKEN_CALL(Sequences, flip, axes, (axes), const Axes& axes)
HEED_TOKEN_CALL(Sequences, pad, axis, (axis, before, after, value), Axis axis, WholeNumber before,
                WholeNumber after, double value)
HEED_TOKEN_CALL(Sequences, repeat_interleave, axis, (count, axis), WholeNumber count, Axis axis)
HEED_TOKEN_CALL(Sequences, repeat_interleave, axis, (counts, axis), const Tensor& counts, Axis axis)
HEED_TOKEN_CALL(Sequences, roll, axes, (shifts, axes), const Shape& shifts, const Axes& axes)
HEED_TOKEN_CALL(Sequences, tril, Axis(-2), (diagonal), WholeNumber diagonal)
HEED_TOKEN_CALL(Sequences, triu, Axis(-2), (diagonal), WholeNumber diagonal)
#undef HEED_TOKEN_CALL
#undef HEED_UNBRACKETED

Sequences cosine_similarity(const Sequences& x, const Tensor& b, Axis axis,
                            const CosineSimilarityOptions& options) {
  if (b.rank() > x.values().rank()) check_token_axis("cosine_similarity", x, b);
  return HEED_WITHIN_TOKENS(cosine_similarity, axis, b, axis, options);
}

Sequences cosine_similarity(const Tensor& a, const Sequences& b, Axis axis,
                            const CosineSimilarityOptions& options) {
  return cosine_similarity(b, a, axis, options);
}

Sequences cosine_similarity(const Sequences& a, const Sequences& b, Axis axis,
                            const CosineSimilarityOptions& options) {
  check_same_lengths("cosine_similarity", a, b);
  if (a.values().rank() > b.values().rank()) check_token_axis("cosine_similarity", b, a.values());
  return cosine_similarity(a, b.values(), axis, options);
}

Sequences gather(const Sequences& x, Axis axis, const Sequences& indices) {
  check_same_lengths("gather", x, indices);
  return HEED_WITHIN_TOKENS(gather, axis, axis, indices.values());
}

Sequences scatter_add(const Sequences& x, Axis axis, const Sequences& indices,
                      const Sequences& source) {
  shared_layout("scatter_add", x, indices, source);
  return HEED_WITHIN_TOKENS(scatter_add, axis, axis, indices.values(), source.values());
}

Sequences scatter(const Sequences& x, Axis axis, const Sequences& indices,
                  const Sequences& source) {
  shared_layout("scatter", x, indices, source);
  return HEED_WITHIN_TOKENS(scatter, axis, axis, indices.values(), source.values());
}

Sequences one_hot(const Sequences& indices, Index classes, DType dtype) {
  return indices.with_values(one_hot(indices.values(), classes, dtype));
}

Sequences embedding(const Sequences& ids, const Tensor& table, std::optional<Index> padding_index) {
  return ids.with_values(embedding(ids.values(), table, padding_index));
}

Sequences reshape(const Sequences& x, const Shape& shape) {
  const Index tokens = x.offsets().back();
  if (shape.rank() == 0 || (shape[0] != -1 && shape[0] != tokens))
    throw Error("reshape: the shape {} does not start with the {} tokens, or -1", shape, tokens);
  return x.with_values(reshape(x.values(), shape.with(0, tokens)));
}

Sequences transpose(const Sequences& x, Axis axis, Axis other) {
  token_features("transpose", x, other);
  return HEED_WITHIN_TOKENS(transpose, axis, axis, other);
}

Sequences unsqueeze(const Sequences& x, Axis axis) {
  check_new_token_axis("unsqueeze", x, axis);
  return x.with_values(unsqueeze(x.values(), axis));
}

Sequences stack(const std::vector<Sequences>& parts, Axis axis) {
  if (parts.empty()) throw Error("stack: there are no sequences to join");
  std::vector<Tensor> values;
  for (const Sequences& part : parts) {
    check_same_lengths("stack", parts[0], part);
    check_new_token_axis("stack", part, axis);
    values.push_back(part.values());
  }
  return parts[0].with_values(stack(values, axis));
}

Sequences repeat(const Sequences& x, const Shape& counts) {
  check_defined("repeat", x.values());
  if (counts.rank() != x.values().rank() || counts[0] != 1)
    throw Error("repeat: the counts {} would repeat the tokens of {}", counts, x.values().shape());
  return x.with_values(repeat(x.values(), counts));
}

#undef HEED_WITHIN_TOKENS

}  // namespace heed
