#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "datasets/src/corpora/published_sets.h"
#include "datasets/src/io/file_names.h"
#include "datasets/src/io/file_stream.h"
#include "datasets/src/io/line_stream.h"
#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

// Each list has the best first. The plain ".train" includes the words of the validation file.
constexpr std::string_view cmudict_whole = "cmudict.dict cmudict-0.7b";
constexpr std::string_view cmudict_train = "cmudict-0.7b.train-dev-20-21 cmudict-0.7b.train";
constexpr std::string_view cmudict_validation = "cmudict-0.7b.train-dev-1-21";
constexpr std::string_view cmudict_test = "cmudict-0.7b.test";

std::string_view unpacked_name(std::string_view path) {
  return last_part(without_compression(path));
}

// Lines such as "read(2) R IY1 D # verb". Words may start with '#', '(' or ';'.
PairList read_pronunciations(ByteStream& bytes, Index max_bytes, const PairReadOptions& options) {
  check_medium(bytes.name(), false, options);
  check_no_choice(bytes.name(), options);
  const bool is_latin1 =
      options.encoding.empty() && unpacked_name(bytes.name()).ends_with("cmudict-0.7b");
  InflatedStream inflated(bytes, max_bytes);
  LineStream lines(inflated, is_latin1 ? "ISO-8859-1" : options.encoding);
  PairList pairs(bytes.name(), options);
  pairs.report().format = "pronouncing dictionary";
  pairs.name_sides("word", "phones");
  for (; const std::string* whole = lines.peek(); lines.drop()) {
    if (whole->find('\0') != std::string::npos) lines.fail(nul_message);
    if (whole->starts_with(";;;")) continue;
    const std::string_view line = trimmed(std::string_view(*whole).substr(0, whole->find(" #")));
    std::string_view word = line.substr(0, line.find_first_of(" \t"));
    std::string phones(line.substr(word.size()));
    std::erase_if(phones, [](char letter) { return letter >= '0' && letter <= '2'; });
    if (const auto open = word.rfind('(');
        open != word.npos && word.ends_with(')') &&
        whole_number(word.substr(open + 1, word.size() - open - 2))) {
      word = word.substr(0, open);
    }
    pairs.add_pair(word, phones, lines.number());
  }
  return pairs;
}

// One row for each source, with its other targets as alternatives.
void gather_alternatives(PairDataset& data) {
  PairDataset gathered;
  std::unordered_map<std::string_view, Index> rows;
  for (Index pair = 0; pair < data.size(); ++pair) {
    const std::string& target = data.targets[pair];
    const auto [row, is_new] = rows.try_emplace(data.sources[pair], gathered.size());
    if (is_new) {
      gathered.sources.push_back(data.sources[pair]);
      gathered.targets.push_back(target);
      gathered.alternatives.emplace_back();
    }
    std::vector<std::string>& others = gathered.alternatives[row->second];
    if (target != gathered.targets[row->second] && std::ranges::count(others, target) == 0) {
      others.push_back(target);
    }
  }
  data = std::move(gathered);
}

// The published validation file was cut from the training file by line, and so shares words with
// it.
void drop_words_of(const PairDataset& train, PairList& validation) {
  const std::unordered_set<std::string_view> known(train.sources.begin(), train.sources.end());
  PairDataset& all = validation.data();
  PairDataset kept;
  for (Index pair = 0; pair < all.size(); ++pair) {
    if (known.contains(all.sources[pair])) {
      validation.skip("also in training", {validation.line_of(pair)});
    } else {
      kept.sources.push_back(all.sources[pair]);
      kept.targets.push_back(all.targets[pair]);
    }
  }
  all = std::move(kept);
  validation.report().examples = all.size();
}

// The same words whatever the run's seed and in every release, as in a published split.
void complete_dictionary_splits(PairSplits& splits) {
  constexpr SplitMethod method = SplitMethod::by_position;
  if (splits.test.empty()) splits.test = hold_out(splits.train, 0.1, 0, method);
  if (splits.validation.empty()) splits.validation = hold_out(splits.train, 0.05, 0, method);
  gather_alternatives(splits.validation);
  gather_alternatives(splits.test);
}

}  // namespace

bool is_cmudict_file(std::string_view path) {
  const auto lists = {cmudict_whole, cmudict_train, cmudict_validation, cmudict_test};
  return std::any_of(lists.begin(), lists.end(),
                     [&](std::string_view names) { return is_one_of(unpacked_name(path), names); });
}

PairSplits read_cmudict_file(ByteStream& bytes, Index max_bytes, const PairReadOptions& options) {
  PairSplits splits;
  read_pronunciations(bytes, max_bytes, options).move_to(splits, Split::train);
  const std::string_view name = unpacked_name(bytes.name());
  if (is_one_of(name, cmudict_whole)) complete_dictionary_splits(splits);
  if (name == cmudict_validation || name == cmudict_test) gather_alternatives(splits.train);
  return splits;
}

std::optional<PairSplits> read_cmudict(const FileTree& tree, const std::vector<std::string>& paths,
                                       const PairReadOptions& options) {
  const auto find = [&](std::string_view names) -> std::string {
    for (const std::string& name : split_at(names, " ")) {
      for (const std::string& path : paths) {
        if (unpacked_name(path) == name) return path;
      }
    }
    return "";
  };
  std::string train = find(cmudict_train), validation, test;
  if (train.empty()) {
    train = find(cmudict_whole);
  } else {
    test = find(cmudict_test);
    if (!unpacked_name(train).ends_with(".train")) validation = find(cmudict_validation);
  }
  if (train.empty()) return std::nullopt;

  std::map<std::string, PairList> lists;
  const auto is_wanted = [&](const std::string& path) {
    return path == train || path == validation || path == test;
  };
  tree.visit(is_wanted, [&](const std::string& path, ByteStream& bytes) {
    lists.emplace(path, read_pronunciations(bytes, tree.limit_for(bytes), options));
  });

  PairSplits splits;
  lists.at(train).move_to(splits, Split::train);
  if (!validation.empty()) {
    drop_words_of(splits.train, lists.at(validation));
    lists.at(validation).move_to(splits, Split::validation);
  }
  if (!test.empty()) lists.at(test).move_to(splits, Split::test);
  complete_dictionary_splits(splits);
  return splits;
}

}  // namespace heed::datasets::detail
