// The tags that a network chooses among.
#pragma once

#include <heed/datasets/tagged_dataset.h>
#include <heed/models/display.h>
#include <heed/nn/crf.h>

namespace heed::models {

using TokenSpans = std::vector<datasets::TokenSpan>;

// Decoding takes time and memory as the square of their number.
inline constexpr Index most_tags = 5000;

class TagSet {
 public:
  TagSet(Lines names, datasets::TagScheme scheme);
  // Those of a published model, whose names are all that is known of them.
  static TagSet of_names(Lines names);
  // O and each label with each of `prefixes`, such as "BI"; without any, the labels alone.
  static TagSet of_labels(const Lines& labels, std::string_view prefixes);

  const Lines& names() const { return names_; }
  const Lines& labels() const { return labels_; }
  datasets::TagScheme scheme() const { return scheme_; }
  bool is_plain() const { return scheme_ == datasets::TagScheme::plain; }
  Index size() const { return std::ssize(names_); }

  // The tag that means what `other`'s does, or -1.
  Index find(const TagSet& other, Index tag) const;
  // The tag of a later part of a word that has `tag`: I-PER for B-PER.
  Index continuation(Index tag) const;
  // For the tokens [first, end), which cut any span that passes them; -1 for an unknown label.
  std::vector<Index> encode(const TokenSpans& spans, Index first, Index end) const;
  TokenSpans decode(std::span<const Index> tags) const;
  // They forbid what is no valid sequence, such as I-PER after O.
  nn::CRFOptions constraints() const;
  // The same as scores of 0 and -infinity, for decoding without a CRF; nothing if all are valid.
  std::optional<CRFScores> valid_transitions() const;

 private:
  using Meaning = std::pair<char, std::string>;  // A prefix and a label.

  // The tag with the first of `prefixes` that there is, or -1.
  Index first_of(std::string_view prefixes, const std::string& label) const;

  Lines names_, labels_;
  datasets::TagScheme scheme_;
  std::vector<Meaning> meanings_;
  std::map<Meaning, Index> ids_;
};

}  // namespace heed::models
