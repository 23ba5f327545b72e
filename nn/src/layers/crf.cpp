#include <heed/autograd/arithmetic.h>
#include <heed/nn/crf.h>

#include "nn/src/layer_support.h"

namespace heed::nn {
namespace {

Tensor checked_crf_mask(const char* role, const Tensor& allowed, const Shape& shape) {
  if (!allowed.defined()) return {};
  detail::check_dtype("CRF", role, allowed, DType::boolean);
  detail::check_shape("CRF", role, allowed, shape);
  return clone(allowed);
}

Sequences tags_as_sequences(const Tensor& tags) {
  detail::check_rank("CRF", "the tags", tags, 2);
  return {reshape(tags, {tags.numel()}), std::vector<Index>(tags.size(0), tags.size(1))};
}

}  // namespace

CRF::CRF(const Scope& scope, Index tags, const CRFOptions& options) {
  detail::check_positive("CRF", "the number of tags", tags);
  options_ = {checked_crf_mask("allowed_transitions", options.allowed_transitions, {tags, tags}),
              checked_crf_mask("allowed_start", options.allowed_start, {tags}),
              checked_crf_mask("allowed_end", options.allowed_end, {tags})};
  parameters_.start = scope.parameter("start_transitions", {tags}, uniform(-0.1, 0.1));
  parameters_.end = scope.parameter("end_transitions", {tags}, uniform(-0.1, 0.1));
  parameters_.transitions = scope.parameter("transitions", {tags, tags}, uniform(-0.1, 0.1));
}

CRFScores CRF::scores() const {
  const auto masked = [](const Tensor& x, const Tensor& allowed) {
    return allowed.defined() ? where(allowed, x, -INFINITY) : x;
  };
  return {masked(parameters_.transitions, options_.allowed_transitions),
          masked(parameters_.start, options_.allowed_start),
          masked(parameters_.end, options_.allowed_end)};
}

Tensor CRF::operator()(const Sequences& emissions, const Sequences& tags) const {
  return crf_log_likelihood(emissions, tags, scores());
}

Tensor CRF::loss(const Sequences& emissions, const Sequences& tags,
                 const CRFLossOptions& options) const {
  return crf_loss(emissions, tags, scores(), options);
}

Sequences CRF::marginals(const Sequences& emissions) const {
  return crf_marginals(emissions, scores());
}

Sequences CRF::decode(const Sequences& emissions) const { return crf_decode(emissions, scores()); }

Tensor CRF::operator()(const Tensor& emissions, const Tensor& tags) const {
  return (*this)(detail::as_sequences("CRF", emissions), tags_as_sequences(tags));
}

Tensor CRF::loss(const Tensor& emissions, const Tensor& tags, const CRFLossOptions& options) const {
  return loss(detail::as_sequences("CRF", emissions), tags_as_sequences(tags), options);
}

Tensor CRF::marginals(const Tensor& emissions) const {
  return reshape(marginals(detail::as_sequences("CRF", emissions)).values(), emissions.shape());
}

Tensor CRF::decode(const Tensor& emissions) const {
  const Sequences paths = decode(detail::as_sequences("CRF", emissions));
  return reshape(paths.values(), emissions.shape().without(-1));
}

}  // namespace heed::nn
