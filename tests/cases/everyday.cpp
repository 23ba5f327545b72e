#include "tests/cases/cases.h"

namespace heed::testing {

// Exact zeros in all of the first row's places but two, and in one of the second's.
inline Tensor with_zeros(const Tensor& x) {
  return x * cast(tensor({{0, 1, 0, 0, 1}, {1, 1, 0, 1, 1}, {1, 1, 1, 1, 1}}), x.dtype());
}

// Five rows of three go to four places, of which one gets none.
inline Tensor aggregated(const Inputs& x, ScatterReduction reduction) {
  const Tensor indices = expand(tensor({{3}, {0}, {3}, {1}, {3}}), {5, 3});
  return stack({scatter_reduce(x[0], 0, indices, x[1], reduction),
                scatter_reduce(x[0], 0, indices, x[1], reduction, {.include_self = false})});
}

const Family<OpCase> everyday_ops{
    {"gelu, tanh", {{37}}, OP(gelu(x[0] * 2, {.approximate = Approximate::tanh}))},
    {"leaky_relu", {{37}}, OP(leaky_relu(x[0]) + leaky_relu(x[0] - 1, 0.2))},
    {"elu", {{37}}, OP(elu(x[0] * 2) + elu(x[0] - 1, 0.5))},
    {"log_sigmoid", {{37}}, OP(log_sigmoid(x[0] * 3))},
    {"expm1", {{37}}, OP(expm1(x[0]))},
    {"log1p", {{37}}, OP(log1p(positive(x[0]) - 1))},
    {"rsqrt", {{37}}, OP(rsqrt(positive(x[0])))},
    {"erf", {{37}}, OP(erf(x[0]))},
    {"lgamma", {{37}}, OP(lgamma(exp(x[0] * 3)) + lgamma(tanh(x[0]) * 0.3 - 2.5))},
    {"digamma", {{37}}, OP(digamma(exp(x[0])) + digamma(tanh(x[0]) * 0.3 - 2.5))},
    {"square", {{37}}, OP(square(x[0]))},
    {"sign", {{37}}, OP(sign(x[0]) * x[0])},
    {"roundings",
     {{37}},
     OP(stack({floor(x[0] * 4), ceil(x[0] * 4), trunc(x[0] * 4), round(x[0] * 4)}) * x[0])},
    {"isfinite", {{37}}, OP(where(isfinite(1 / relu(x[0])), x[0], x[0] * x[0]))},
    {"clamp_min and clamp_max", {{3, 4}, {4}}, OP(clamp_min(x[0], 0.25) * clamp_max(x[0], x[1]))},
    {"clamp between tensors",
     {{5, 4}, {4}, {5, 1}},
     OP(square(clamp(x[0], x[1] - 0.5, x[2] + 0.5)))},
    {"floor_divide", {{3, 4}, {4}}, OP(floor_divide(x[0] * 4, x[1]) * x[0])},
    {"remainder", {{3, 4}, {4}}, OP(square(remainder(x[0] * 4, x[1])) + x[0] % 0.75)},
    {"fmod", {{3, 4}, {3, 1}}, OP(square(fmod(x[0] * 4, x[1])))},

    {"prod", {{2, 3, 5}}, OP(prod(x[0], {0, 2}) + prod(x[0][0][0]) + prod(x[0], 1)[1][0])},
    {"prod with zeros",
     {{3, 5}},
     OP(prod(with_zeros(x[0]), 1, {.keepdim = true}) + prod(with_zeros(x[0]), 0))},
    {"cumprod", {{3, 5}}, OP(cumprod(with_zeros(x[0]), 0) + cumprod(x[0], -1))},
    {"any and all",
     {{7, 3}},
     OP(where(any(x[0] > 1, 1, {.keepdim = true}), x[0], 0) + where(all(x[0] > -1.5, 0), x[0], 0))},
    {"stddev", {{2, 3, 4}}, OP(stddev(x[0], 1, {.correction = 0}) + stddev(x[0]))},
    {"norm", {{2, 3, 4}}, OP(norm(x[0], {0, 2}, {.keepdim = true}) + norm(x[0]))},
    {"norm of other orders",
     {{3, 4}},
     OP(stack({norm(x[0], 1, {.p = 1}), norm(x[0], 1, {.p = 3}), norm(x[0], 1, {.p = 0}),
               norm(positive(x[0]), 1, {.p = -1.5}), norm(x[0], 1, {.p = INFINITY}),
               norm(x[0], 1, {.p = -INFINITY})}) +
        norm(x[0], {.p = 1}))},
    {"normalize", {{3, 4}}, OP(normalize(x[0]) + normalize(x[0], 0, {.p = 1, .eps = 2.5}))},
    {"cosine_similarity", {{3, 1, 5}, {4, 5}}, OP(cosine_similarity(x[0], x[1]))},
    {"cosine_similarity along a broadcast axis",
     {{3, 1, 5}, {4, 5}},
     OP(cosine_similarity(x[0], x[1], 1) * squeeze(x[0], 1))},

    {"sort", {{3, 7, 2}}, OP(sort(x[0], 1).values* sort(x[0], -1, {.descending = true}).values)},
    {"argsort", {{3, 7}}, OP(gather(x[0], 0, argsort(round(x[0]), 0, {.descending = true})))},
    {"nonzero", {{9}}, OP(index_select(x[0], 0, flatten(nonzero(arange(9) % 3))))},
    {"masked_select", {{3, 1, 4}}, OP(masked_select(x[0], tril(ones({5, 4})) > 0))},
    {"indexing by positions", {{4, 3}}, OP(x[0][tensor({{3, 0, 3}, {1, 1, 2}})])},
    {"indexing by a mask",
     {{3, 4, 2}},
     OP(cat({x[0][tensor({true, false, true})][1], x[0][tril(ones({3, 4})) > 0]}))},
    {"scatter", {{3, 5}, {2, 3}}, OP(scatter(x[0], 1, tensor({{4, 0, 2}, {1, 2, 3}}), x[1]))},
    {"scatter of a number", {{3, 2}}, OP(scatter(x[0], -2, tensor({{2, 0}, {2, 1}}), -1.5))},
    {"scatter_reduce, sum", {{4, 3}, {5, 3}}, OP(aggregated(x, ScatterReduction::sum))},
    {"scatter_reduce, mean", {{4, 3}, {5, 3}}, OP(aggregated(x, ScatterReduction::mean))},
    {"scatter_reduce, max", {{4, 3}, {5, 3}}, OP(aggregated(x, ScatterReduction::max))},
    {"scatter_reduce, min", {{4, 3}, {5, 3}}, OP(aggregated(x, ScatterReduction::min))},
    {"flatten", {{2, 3, 4, 2}}, OP(flatten(x[0], 1, 2) * flatten(x[0])[5])},
    {"chunk and unbind",
     {{2, 7}},
     OP(chunk(x[0], 3, 1)[1] * chunk(x[0], 3, 1)[2] * unbind(x[0])[1][0])},
    {"repeat", {{2, 3}}, OP(repeat(x[0], {2, 1, 3}))},
    {"repeat_interleave",
     {{2, 3}},
     OP(cat({flatten(repeat_interleave(x[0], 2, 0)), repeat_interleave(x[0], 3),
             flatten(repeat_interleave(x[0], tensor({2, 0, 3}), -1))}))},
    {"roll", {{3, 5}}, OP(roll(x[0], {-1, 7}, {0, 1}) * roll(x[0], 4) + roll(x[0], 5, -1))},
    {"pad, reflect", {{2, 4, 3}}, OP(pad(x[0], 1, 3, 2, PadMode::reflect))},
    {"pad, replicate", {{2, 4, 3}}, OP(pad(x[0], -1, 1, 4, PadMode::replicate))},
    {"pad, circular", {{2, 4, 3}}, OP(pad(x[0], -1, 2, 3, PadMode::circular))},
    {"tril and triu", {{2, 3, 5}}, OP(tril(x[0]) + 2 * triu(x[0], 2) + 4 * tril(x[0], -1))},
    {"diagonal",
     {{4, 2, 5}},
     OP(cat({diagonal(x[0], 2, 0, 2), diagonal(x[0], -1, 0, -1), diagonal(x[0], 1, 2, 0)}, 1))},
    {"diag", {{3}, {4, 4}}, OP(diag(x[0], 1) + diag(x[0], -1) * diag(x[1]))},
    {"outer", {{3}, {4}}, OP(outer(x[0], x[1]))},

    {"einsum of batches", {{2, 3, 4, 5}, {2, 6, 3, 5}}, OP(einsum("bhqd,bkhd->bqkh", x[0], x[1]))},
    {"einsum, implicit", {{3, 4}, {4, 2, 5}}, OP(einsum("ka, aZb", x[0], x[1]))},
    {"einsum with ellipses", {{2, 1, 3, 4}, {4, 5, 6}}, OP(einsum("...ij,j...k->i...k", x))},
    {"einsum of diagonals", {{3, 2, 3, 3}, {4, 4}}, OP(einsum("ijii,kk->ji", x))},
    {"einsum of several", {{6, 2}, {3, 2, 4}, {6, 4}, {}}, OP(einsum("bi,oij,bj,->bo", x))},
    {"einsum of rows", {{5, 3}, {5, 3}, {1, 2}}, OP(einsum("bi,bi,bk->kb", x))},

    {"cross_entropy, soft", {{2, 3, 5}, {2, 3, 5}}, OP(cross_entropy(x[0], softmax(x[1], -1)))},
    {"cross_entropy, soft, weighted and smoothed",
     {{4, 3}, {4, 3}},
     OP(cross_entropy(x[0], softmax(x[1], -1),
                      {.class_weights = tensor({1, 2, 3}), .label_smoothing = 0.2}))},
    {"nll_loss",
     {{4, 3}},
     OP(nll_loss(log_softmax(x[0], -1), tensor({2, 0, 1, 2}),
                 {.class_weights = tensor({1, 2, 3}), .ignore_index = 1}))},
    {"kl_div",
     {{4, 3}, {4, 3}},
     OP(kl_div(log_softmax(x[0], -1), softmax(x[1], -1), {.reduction = Reduction::batchmean}))},
    {"kl_div of logarithms", {{4, 3}, {4, 3}}, OP(kl_div(x[0], x[1], {.log_target = true}))},
    {"l1_loss", {{4, 3}, {4, 3}}, OP(l1_loss(x[0], x[1]))},
    {"smooth_l1_loss", {{4, 3}, {4, 3}}, OP(smooth_l1_loss(x[0], x[1], {.beta = 0.7}))},
    {"binary_cross_entropy",
     {{4, 3}},
     OP(binary_cross_entropy(sigmoid(x[0]), linspace(0, 1, 3, x[0].dtype()) * ones_like(x[0]),
                             {.example_weights = arange(1, 4, 1, x[0].dtype())}))},

    {"sequences: along the last axis",
     {{9, 4}},
     OP((normalize(uneven(x[0])) * sum(uneven(x[0]), -1, {.keepdim = true}) +
         sort(roll(uneven(x[0]), 1, -1) * uneven(x[0])).values)
            .values())},
};

}  // namespace heed::testing
