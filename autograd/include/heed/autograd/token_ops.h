// Ops along an axis, within each token of Sequences. Axes are those of `values()`, so a tagger's
// classes are axis -1. Naming the first, along which the tokens lie, is an error: sequence_ops.h
// has the ops over time.
#pragma once

#include <heed/autograd/detail/on_sequences.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/norms.h>
#include <heed/autograd/sequence_ops.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/sorting.h>

namespace heed {

Sequences sum(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences mean(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences prod(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences logsumexp(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences var(const Sequences& x, const Axes& axes, const VarianceOptions& options = {});
Sequences stddev(const Sequences& x, const Axes& axes, const VarianceOptions& options = {});
Sequences max(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences min(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences any(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences all(const Sequences& x, const Axes& axes, const ReduceOptions& options = {});
Sequences argmin(const Sequences& x, Axis axis, const ReduceOptions& options = {});
Sequences cumsum(const Sequences& x, Axis axis);
Sequences cumprod(const Sequences& x, Axis axis);

Sequences norm(const Sequences& x, const Axes& axes, const NormOptions& options = {});
Sequences normalize(const Sequences& x, Axis axis = -1, const NormalizeOptions& options = {});
/// A plain tensor broadcasts against `values()`.
Sequences cosine_similarity(const Sequences& a, const Sequences& b, Axis axis = -1,
                            const CosineSimilarityOptions& options = {});
Sequences cosine_similarity(const Sequences& a, const Tensor& b, Axis axis = -1,
                            const CosineSimilarityOptions& options = {});
Sequences cosine_similarity(const Tensor& a, const Sequences& b, Axis axis = -1,
                            const CosineSimilarityOptions& options = {});

struct TokenTopK {
  Sequences values;
  Sequences indices;
};

TokenTopK sort(const Sequences& x, Axis axis = -1, const SortOptions& options = {});
Sequences argsort(const Sequences& x, Axis axis = -1, const SortOptions& options = {});
TokenTopK topk(const Sequences& x, WholeNumber k, Axis axis = -1);

Sequences index_select(const Sequences& x, Axis axis, const Tensor& indices);
Sequences gather(const Sequences& x, Axis axis, const Sequences& indices);
Sequences scatter_add(const Sequences& x, Axis axis, const Sequences& indices,
                      const Sequences& source);
Sequences scatter(const Sequences& x, Axis axis, const Sequences& indices, const Sequences& source);
Sequences one_hot(const Sequences& indices, Index classes, DType dtype = DType::f32);
Sequences embedding(const Sequences& ids, const Tensor& table,
                    std::optional<Index> padding_index = {});
Sequences multinomial(const Sequences& weights, WholeNumber samples = 1,
                      const MultinomialOptions& options = {},
                      Generator& random = default_generator());

/// `shape` starts with the number of tokens, or -1.
Sequences reshape(const Sequences& x, const Shape& shape);
Sequences flatten(const Sequences& x, Axis first, Axis last = -1);
Sequences transpose(const Sequences& x, Axis axis = -2, Axis other = -1);
Sequences squeeze(const Sequences& x, Axis axis);
Sequences unsqueeze(const Sequences& x, Axis axis);
Sequences slice(const Sequences& x, Axis axis, Index start, Index stop = to_end, Index step = 1);
Sequences slice(const Sequences&, Axis, Index start, detail::NoBound, Index step = 1) = delete;
Sequences select(const Sequences& x, Axis axis, WholeNumber position);
std::vector<Sequences> split(const Sequences& x, Index size, Axis axis);
std::vector<Sequences> split(const Sequences& x, const std::vector<Index>& sizes, Axis axis);
std::vector<Sequences> chunk(const Sequences& x, WholeNumber count, Axis axis);
std::vector<Sequences> unbind(const Sequences& x, Axis axis);
Sequences unfold(const Sequences& x, Axis axis, Index size, Index step = 1);
Sequences flip(const Sequences& x, const Axes& axes);
Sequences stack(const std::vector<Sequences>& parts, Axis axis);
Sequences pad(const Sequences& x, Axis axis, WholeNumber before, WholeNumber after,
              double value = 0);

/// `counts` has one for each axis of `values()`, and starts with 1.
Sequences repeat(const Sequences& x, const Shape& counts);
Sequences repeat_interleave(const Sequences& x, WholeNumber count, Axis axis);
Sequences repeat_interleave(const Sequences& x, const Tensor& counts, Axis axis);
Sequences roll(const Sequences& x, const Shape& shifts, const Axes& axes);
Sequences tril(const Sequences& x, WholeNumber diagonal = 0);
Sequences triu(const Sequences& x, WholeNumber diagonal = 0);

}  // namespace heed
