#include "optim/src/fit/fit_ranks.h"

#include <heed/optim/ranks.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/internal/tensor_access.h"
#include "optim/src/ranks/transport.h"

namespace heed::detail {
namespace {

using nlohmann::json;

// CBOR keeps every double exactly, NaN included.
std::vector<json> gathered(const json& own) {
  std::string bytes;
  json::to_cbor(own, bytes);
  std::vector<json> all;
  for (const std::string& part : optim::gather_from_ranks(bytes))
    all.push_back(json::from_cbor(part));
  return all;
}

std::vector<BatchTotals> each_ranks_totals(const BatchTotals& own) {
  json terms = json::array();
  for (const CountedTerm& term : own.first_terms)
    terms.push_back(json::array({term.count, term.value, term.share, term.is_known_mean}));
  std::vector<BatchTotals> all;
  for (const json& part : gathered(json::array(
           {own.count, own.loss, own.tokens, own.means.totals, own.means.counts, terms}))) {
    all.push_back({part.at(0), part.at(1), part.at(2), {part.at(3), part.at(4)}, {}});
    for (const json& term : part.at(5))
      all.back().first_terms.push_back({term.at(0), term.at(1), term.at(2), term.at(3)});
  }
  return all;
}

BatchTotals sum_of(const std::vector<BatchTotals>& parts) {
  BatchTotals sum;
  for (const BatchTotals& part : parts) {
    if (sum.count == 0) sum.first_terms = part.first_terms;
    sum.count += part.count;
    sum.loss += part.loss;
    sum.tokens += part.tokens;
    sum.means.add(part.means);
  }
  return sum;
}

}  // namespace

BatchTotals summed_over_ranks(const BatchTotals& own) {
  return optim::rank_count() == 1 ? own : sum_of(each_ranks_totals(own));
}

BatchTotals step_over_ranks(const BatchTotals& own) {
  if (optim::rank_count() == 1) return own;
  const std::vector<BatchTotals> parts = each_ranks_totals(own);
  BatchTotals sum = sum_of(parts);
  for (const BatchTotals& part : parts) {
    if (part.count > 0) check_in_proportion(sum.first_terms, part.first_terms);
  }
  return sum;
}

bool on_any_rank(bool own) {
  return std::ranges::count(optim::gather_from_ranks(own ? "yes" : ""), "yes") > 0;
}

optim::Metrics from_first_rank(const optim::Metrics& own) {
  return optim::rank_count() == 1 ? own : gathered(own).front().get<optim::Metrics>();
}

StoredCheckpoint from_first_rank(const StoredCheckpoint& own) {
  if (optim::rank_count() == 1) return own;
  json contents{{"metadata", own.metadata}, {"tensors", json::object()}};
  for (const auto& [name, tensor] : own.tensors) {
    contents["tensors"][name] = {
        {"dtype", tensor.dtype()},
        {"shape", std::vector<Index>(tensor.shape().begin(), tensor.shape().end())}};
  }
  const bool sends = optim::this_rank() == 0;
  contents = gathered(sends ? contents : json()).front();

  StoredCheckpoint first{{}, contents.at("metadata")};
  for (const auto& entry : contents.at("tensors").items()) {
    first.tensors[entry.key()] =
        sends ? dense(own.tensors.at(entry.key()))
              : empty(Shape(entry.value().at("shape").get<std::vector<Index>>()),
                      entry.value().at("dtype"));
  }
  optim::gather_from_ranks({});  // Each has found the memory.
  for (const auto& [name, tensor] : first.tensors) transport().copy_from_first(tensor);
  return first;
}

}  // namespace heed::detail
