#include "models/src/tag/tag_set.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/math.h>
#include <heed/core/creation.h>

#include <cmath>

#include "models/src/pipeline/lists.h"

namespace heed::models {

using datasets::TagScheme;

TagSet::TagSet(Lines names, TagScheme scheme) : names_(std::move(names)), scheme_(scheme) {
  if (names_.empty()) throw Error("it has no tags");
  for (const std::string& name : names_) {
    datasets::TagParts tag = datasets::parts_of_tag(name);
    const bool is_outside = tag.prefix == 'O';
    if (scheme == TagScheme::plain) tag = {'S', name};
    if (scheme == TagScheme::runs && !is_outside) tag = {'I', name};
    // Some published models have tags such as X and [PAD], which are in no span.
    meanings_.emplace_back(tag.prefix == 0 ? 'O' : tag.prefix, tag.label);
    if (tag.prefix != 0) ids_.emplace(meanings_.back(), std::ssize(meanings_) - 1);
    if (meanings_.back().first != 'O') labels_.emplace_back(tag.label);
  }
  std::ranges::sort(labels_);
  labels_.erase(std::unique(labels_.begin(), labels_.end()), labels_.end());
}

TagSet TagSet::of_names(Lines names) {
  datasets::TagCounts counts;
  for (const std::string& name : names) counts[name] = 1;
  return {std::move(names), datasets::tag_scheme(counts)};
}

TagSet TagSet::of_labels(const Lines& labels, std::string_view prefixes) {
  if (prefixes.empty()) return {labels, TagScheme::plain};
  Lines names{"O"};
  for (const std::string& label : labels) {
    for (const char prefix : prefixes) names.push_back(fmt::format("{}-{}", prefix, label));
  }
  return {std::move(names), TagScheme::prefixed};
}

Index TagSet::first_of(std::string_view prefixes, const std::string& label) const {
  for (const char prefix : prefixes) {
    if (const auto found = ids_.find({prefix, label}); found != ids_.end()) return found->second;
  }
  return -1;
}

Index TagSet::find(const TagSet& other, Index tag) const {
  return first_of({&other.meanings_[tag].first, 1}, other.meanings_[tag].second);
}

Index TagSet::continuation(Index tag) const {
  return meanings_[tag].first == 'B' ? first_of("IB", meanings_[tag].second) : tag;
}

std::vector<Index> TagSet::encode(const TokenSpans& spans, Index first, Index end) const {
  std::vector<Index> tags(end - first, first_of("O", ""));
  for (auto span = std::ranges::upper_bound(spans, first, {}, &datasets::TokenSpan::end);
       span != spans.end() && span->first < end; ++span) {
    const Index from = std::max(span->first, first), last = std::min(span->end, end) - 1;
    for (Index i = from; i <= last; ++i) {
      tags[i - first] = first_of(from == last ? "SBIE"
                                 : i == from  ? "BI"
                                 : i == last  ? "EI"
                                              : "I",
                                 span->label);
    }
  }
  return tags;
}

TokenSpans TagSet::decode(std::span<const Index> tags) const {
  return datasets::spans_of(mapped(tags, [&](Index tag) {
    const auto& [prefix, label] = meanings_[tag];
    return prefix == 'O' ? std::string("O") : std::string{prefix, '-'} + label;
  }));
}

nn::CRFOptions TagSet::constraints() const {
  if (scheme_ != TagScheme::prefixed) return {};
  const auto is_open = [](const Meaning& tag) { return tag.first == 'B' || tag.first == 'I'; };
  const auto continues = [](const Meaning& tag) { return tag.first == 'I' || tag.first == 'E'; };
  const auto may_start = mapped(meanings_, [&](const Meaning& tag) {
    return !continues(tag) || first_of("B", tag.second) < 0;
  });
  const auto may_end = mapped(meanings_, [&](const Meaning& tag) {
    return !is_open(tag) || first_of("E", tag.second) < 0 || first_of("S", tag.second) < 0;
  });
  std::vector<bool> may_follow;
  for (Index from = 0; from < size(); ++from) {
    for (Index to = 0; to < size(); ++to) {
      const Meaning &left = meanings_[from], &right = meanings_[to];
      may_follow.push_back((may_end[from] && may_start[to]) ||
                           (is_open(left) && continues(right) && left.second == right.second));
    }
  }
  return {tensor(may_follow, {size(), size()}), tensor(may_start), tensor(may_end)};
}

std::optional<CRFScores> TagSet::valid_transitions() const {
  const nn::CRFOptions valid = constraints();
  if (!valid.allowed_transitions.defined()) return {};
  const auto scores = [](const Tensor& allowed) {
    return where(allowed, zeros(allowed.shape()), -INFINITY);
  };
  return CRFScores{scores(valid.allowed_transitions), scores(valid.allowed_start),
                   scores(valid.allowed_end)};
}

}  // namespace heed::models
