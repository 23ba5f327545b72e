#include "datasets/src/splits/splitter.h"

#include <heed/core/random.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "datasets/src/splits/strata.h"

namespace heed::datasets::detail {
namespace {

// A cluster with over this many different texts, and over a quarter of a class's, is a template
// that new data will follow too.
constexpr Index most_near_duplicates = 10;
constexpr Index clusters_per_stratum = 4;
// An earlier split stays whole, unless it is this many times its share of the data.
constexpr double most_oversize = 2;
// An outsize group has over this many times the rows of its stratum's median group, and over half
// of the stratum's quota, as a canned message does in a support log.
constexpr Index outsize_ratio = 10;

// Each different text once, in the order of the fingerprints.
struct DistinctTexts {
  std::vector<Signature> signatures;
  std::vector<std::vector<Index>> rows;
};

DistinctTexts distinct_texts(std::vector<Signature> rows) {
  std::vector<Index> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  // Copies may be spaced into different words, so those decide which stands for them all.
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tie(rows[a].fingerprint, rows[a].words, rows[a].shingles, rows[a].texts,
                    rows[a].document) < std::tie(rows[b].fingerprint, rows[b].words,
                                                 rows[b].shingles, rows[b].texts, rows[b].document);
  });
  DistinctTexts texts;
  for (const Index row : order) {
    if (texts.rows.empty() || texts.signatures.back().fingerprint != rows[row].fingerprint) {
      texts.signatures.push_back(std::move(rows[row]));
      texts.rows.emplace_back();
    }
    texts.rows.back().push_back(row);
  }
  return texts;
}

// Returns the texts of each template.
std::map<Index, std::vector<Index>> dissolve_templates(std::vector<Index>& clusters,
                                                       const std::vector<Index>& strata) {
  const std::vector<Index> cluster_sizes = stratum_sizes(clusters), sizes = stratum_sizes(strata);
  std::map<std::pair<Index, Index>, Index> shared;  // By cluster and stratum.
  std::vector<bool> is_template(clusters.size());
  for (Index text = 0; text < std::ssize(clusters); ++text) {
    if (cluster_sizes[clusters[text]] <= most_near_duplicates) continue;
    const Index count = ++shared[{clusters[text], strata[text]}];
    if (count > std::max(most_near_duplicates, sizes[strata[text]] / clusters_per_stratum))
      is_template[clusters[text]] = true;
  }
  std::map<Index, std::vector<Index>> templates;
  for (Index text = 0; text < std::ssize(clusters); ++text) {
    if (is_template[clusters[text]]) templates[std::exchange(clusters[text], text)].push_back(text);
  }
  return templates;
}

// Links the texts of a template again, by what they have beside it: under a disclaimer that every
// mail ends in, a reply still quotes its thread.
void link_beside_template(const std::vector<Index>& members, const std::vector<Signature>& texts,
                          std::vector<Index>& clusters) {
  constexpr Index texts_per_stock_shingle = 20;
  constexpr std::size_t least_own_shingles = 6;
  std::unordered_map<std::uint32_t, Index> uses;
  for (const Index text : members) {
    for (const std::uint32_t shingle : texts[text].shingles) ++uses[shingle];
  }
  const Index most_uses =
      std::max(most_near_duplicates, std::ssize(members) / texts_per_stock_shingle);
  std::vector<Signature> rests;
  std::vector<Index> owners;
  for (const Index text : members) {
    Signature rest = texts[text];
    std::erase_if(rest.shingles, [&](std::uint32_t shingle) { return uses[shingle] > most_uses; });
    if (rest.shingles.size() < least_own_shingles) continue;
    rests.push_back(std::move(rest));
    owners.push_back(text);
  }
  const std::vector<Index> firsts = near_duplicate_clusters(rests);
  for (std::size_t i = 0; i < owners.size(); ++i) clusters[owners[i]] = owners[firsts[i]];
}

}  // namespace

Splitter::Splitter(std::vector<Signature> rows, std::vector<Index> strata, const RowUses& uses)
    : strata_(std::move(strata)), left_(stratum_sizes(strata_)) {
  const auto rarer = [&](Index a, Index b) {
    return std::pair(left_[a], a) < std::pair(left_[b], b) ? a : b;
  };
  const DistinctTexts texts = distinct_texts(std::move(rows));
  std::vector<Index> text_strata;
  for (const std::vector<Index>& copies : texts.rows) {
    Index& stratum = text_strata.emplace_back(strata_[copies[0]]);
    for (const Index row : copies) stratum = rarer(stratum, strata_[row]);
  }
  const bool are_pairs = !texts.signatures.empty() && !texts.signatures[0].texts.empty();
  std::vector<Index> clusters = are_pairs ? shared_text_clusters(texts.signatures)
                                          : near_duplicate_clusters(texts.signatures);
  if (!are_pairs) {
    for (const auto& [first, members] : dissolve_templates(clusters, text_strata))
      link_beside_template(members, texts.signatures, clusters);
    dissolve_templates(clusters, text_strata);
  }

  std::vector<Index> group_of(clusters.size());
  for (Index text = 0; text < std::ssize(clusters); ++text) {
    const Fingerprint fingerprint = texts.signatures[text].fingerprint;
    if (clusters[text] == text) {
      group_of[text] = std::ssize(groups_);
      groups_.push_back({fingerprint, texts.signatures[text].document, text_strata[text]});
    }
    Group& group = groups_[group_of[clusters[text]]];
    group.stratum = rarer(group.stratum, text_strata[text]);
    group.rows.insert(group.rows.end(), texts.rows[text].begin(), texts.rows[text].end());
    if (const std::optional<RowUse> use = uses[texts.rows[text][0]])
      group.use = std::min(*use, group.use.value_or(*use));
  }
}

std::vector<bool> Splitter::take(RowUse use, double fraction, std::uint64_t seed) {
  std::vector<Group*> as_before, unknown;
  double rows_as_before = 0, rows_known = 0;
  for (Group& group : groups_) {
    if (!group.use) unknown.push_back(&group);
    if (group.use == use) as_before.push_back(&group);
    rows_known += group.use ? static_cast<double>(group.rows.size()) : 0;
    rows_as_before += group.use == use ? static_cast<double>(group.rows.size()) : 0;
  }
  std::vector<bool> taken(strata_.size());
  if (rows_as_before > most_oversize * fraction * rows_known) {
    draw(as_before, fraction * rows_known / rows_as_before, true, seed, taken);
    for (Group* group : as_before) group->use.reset();  // The rest is as good as new.
  } else {
    for (Group* group : as_before) {
      if (leaves_every_stratum(*group)) move_out(*group, taken);
    }
  }
  draw(unknown, fraction, as_before.empty(), seed, taken);
  std::erase_if(groups_, [&](const Group& group) { return taken[group.rows[0]]; });
  return taken;
}

std::vector<bool> Splitter::take_unseen(bool with_unknown) {
  std::vector<bool> taken(strata_.size());
  for (Group& group : groups_) {
    if (group.use ? group.use == RowUse::tested : with_unknown) move_out(group, taken);
  }
  std::erase_if(groups_, [&](const Group& group) { return taken[group.rows[0]]; });
  return taken;
}

std::vector<Index> Splitter::first_rows() const {
  std::vector<Index> firsts(strata_.size());
  for (const Group& group : groups_) {
    const Index first = std::ranges::min(group.rows);
    for (const Index row : group.rows) firsts[row] = first;
  }
  return firsts;
}

std::set<const Splitter::Group*> Splitter::outsize_groups(const std::vector<Group*>& pool,
                                                          double fraction) const {
  using Part = std::pair<Index, const Group*>;  // A group's rows in one stratum.
  std::vector<std::vector<Part>> by_stratum(left_.size());
  for (const Group* group : pool) {
    for (const auto& [stratum, rows] : rows_in_strata(*group))
      by_stratum[stratum].emplace_back(rows, group);
  }
  std::set<const Group*> outsize;
  for (std::vector<Part>& parts : by_stratum) {
    std::ranges::sort(parts, std::greater(), &Part::first);
    Index others = 0;
    for (const Part& part : parts) others += part.first;
    for (const auto& [rows, group] : parts) {
      const Index median = parts[parts.size() / 2].first;
      if (rows <= outsize_ratio * median || 2 * rows <= fraction * others) break;
      outsize.insert(group);
      others -= rows;
    }
  }
  return outsize;
}

void Splitter::draw(std::vector<Group*> pool, double fraction, bool from_each, std::uint64_t seed,
                    std::vector<bool>& taken) {
  // An outsize group stays, and counts as one row, or the other texts would pay its share.
  const std::set<const Group*> outsize = outsize_groups(pool, fraction);
  std::erase_if(pool, [&](const Group* group) { return outsize.contains(group); });
  std::vector<Index> sizes(left_.size());
  for (const Group* group : pool) {
    for (const Index row : group->rows) ++sizes[strata_[row]];
  }
  for (const Group* group : outsize) {
    for (const auto& [stratum, rows] : rows_in_strata(*group)) ++sizes[stratum];
  }
  const std::vector<Index> quotas = unbiased_quotas(sizes, fraction, from_each, seed);

  // Rare strata choose first, since their groups also hold rows of the commoner ones. A document's
  // groups come in a row, so only the last one drawn is divided. Joining them would chain all
  // documents that share a dateline.
  const Generator random = Generator(seed).fork("hold_out");
  std::ranges::sort(pool, {}, [&](const Group* group) {
    return std::tuple(sizes[group->stratum], random.fork(group->document).bits(),
                      random.fork(group->key).bits(), group->key);
  });

  std::vector<Index> missing = quotas;
  const auto give = [&](Group& group) {
    for (const Index row : group.rows) --missing[strata_[row]];
    move_out(group, taken);
  };
  // A group goes if that brings none of its strata further from its quota.
  const auto fits = [&](const auto& going) { return going.second <= 2 * missing[going.first]; };
  for (Group* group : pool) {
    if (missing[group->stratum] > 0 && std::ranges::all_of(rows_in_strata(*group), fits) &&
        leaves_every_stratum(*group))
      give(*group);
  }
  // A stratum of large groups alone gives its smallest, unless it has given before: that group may
  // be all that an update has to learn.
  if (!from_each) return;
  const auto has_given = [&](const Group* group) {
    return quotas[group->stratum] == 0 || missing[group->stratum] < quotas[group->stratum];
  };
  std::erase_if(pool, has_given);
  std::ranges::stable_sort(pool, {}, [](const Group* group) { return group->rows.size(); });
  for (Group* group : pool) {
    if (!has_given(group) && leaves_every_stratum(*group)) give(*group);
  }
}

std::map<Index, Index> Splitter::rows_in_strata(const Group& group) const {
  std::map<Index, Index> counts;
  for (const Index row : group.rows) ++counts[strata_[row]];
  return counts;
}

bool Splitter::leaves_every_stratum(const Group& group) const {
  return std::ranges::all_of(rows_in_strata(group),
                             [&](const auto& going) { return going.second < left_[going.first]; });
}

void Splitter::move_out(Group& group, std::vector<bool>& taken) {
  for (const Index row : group.rows) {
    taken[row] = true;
    --left_[strata_[row]];
  }
}

std::vector<bool> sample_by_content(const std::vector<std::uint64_t>& hashes,
                                    const std::vector<Index>& strata, Index count,
                                    std::uint64_t seed) {
  const Generator random = Generator(seed).fork("sample");
  std::unordered_map<std::uint64_t, std::uint64_t> repeats;  // So that equal rows draw apart.
  std::vector<std::pair<std::uint64_t, Index>> order(hashes.size());
  for (Index row = 0; row < std::ssize(hashes); ++row)
    order[row] = {random.fork(hashes[row]).fork(repeats[hashes[row]]++).bits(), row};
  std::sort(order.begin(), order.end());
  std::vector<Index> quotas = sample_quotas(stratum_sizes(strata), count);
  std::vector<bool> taken(hashes.size());
  for (const auto& [draw, row] : order) taken[row] = quotas[strata[row]]-- > 0;
  return taken;
}

}  // namespace heed::datasets::detail
