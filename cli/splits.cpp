#include "splits.h"

#include <heed/datasets/locate.h>

#include <algorithm>

#include "warnings.h"

namespace heed::cli {
namespace {

using datasets::RowRecord;
using datasets::RowUse;
using datasets::SplitMethod;

constexpr double notable_overlap = 0.05;

// Copies are those of what the model reads, so a reversed model's data is divided by its targets.
void swap_sides(datasets::TextSplits& /*data*/, bool /*reverses*/) {}
void swap_sides(datasets::PairSplits& data, bool reverses) {
  for (datasets::PairDataset* split : {&data.train, &data.validation, &data.test}) {
    if (reverses) split->sources.swap(split->targets);
  }
}

template <class Data>
Index count_seen(const Data& data, const RowRecord& record) {
  return std::ranges::count_if(recorded_uses(data, record), datasets::is_seen);
}

bool is_unknown(const RowRecord& record) {
  return !record.is_complete && record.rows(RowUse::trained).empty();
}

template <class Data>
RowRecord known_rows(const EarlierModel& model, const Data& undivided) {
  if (!is_unknown(model.record)) return model.record;
  return models::recover_record(model.folder, undivided).value_or(model.record);
}

void doubt_record(const RowRecord& record, const EarlierModel& model) {
  if (record.is_complete) return;
  warn(
      "{} has no record of {} rows that it learnt from, so the score is too high if this data has "
      "any; give rows that it has never met as --test",
      printable(model.folder.string()), is_unknown(record) ? "the" : "some");
}

// The record that a model of release 1.0 would have, had it trained on just this data.
template <class Splits>
RowRecord presumed_record(Splits data, const EarlierModel& model, bool reverses) {
  data = prepare_splits(std::move(data), {.seed = model.seed, .method = SplitMethod::by_position});
  swap_sides(data, reverses);
  RowRecord record;
  record.add(RowUse::trained, fingerprints(data.train));
  record.add(RowUse::validated, fingerprints(data.validation));
  record.add(RowUse::tested, fingerprints(data.test));
  return record;
}

[[noreturn]] void throw_all_seen(const Arguments& arguments, const EarlierModel& model) {
  throw Error(
      "{} has trained or validated on the rows of {}, so none is left for a fair test; give other "
      "rows as --test",
      model.folder.string(), arguments.data);
}

// Of a file that is given for the test: its test split, or else its validation split, or else all.
template <class Splits>
auto test_part(Splits& data) {
  if (!data.test.empty()) return std::move(data.test);
  if (data.validation.empty()) return std::move(data.train);
  note("The data has no test split, so its validation split stands in");
  return std::move(data.validation);
}

}  // namespace

std::string sizes_text(const SplitSizes& sizes) {
  std::string text =
      fmt::format("Examples: {} for training, {} for validation, {} for the test",
                  grouped(sizes.train), grouped(sizes.validation), grouped(sizes.test));
  if (sizes.left_out > 0) {
    text += fmt::format("\nLeft out of the test: {} that the first model trained or validated on",
                        counted(sizes.left_out, "row"));
  }
  return text;
}

void doubt_overlap(Index overlap, Index examples, std::string_view split) {
  if (static_cast<double>(overlap) <= notable_overlap * static_cast<double>(examples)) return;
  warn("{} of the {} {} examples are also in {}, which may flatter the score", grouped(overlap),
       grouped(examples), split, split == "test" ? "training or validation" : "training");
}

template <class Splits>
Splits given_splits(const Arguments& arguments, const Reader<Splits>& read) {
  Splits data = read(arguments.data);
  const auto other = [&](const std::string& path) {
    Splits more = read(path);
    data.read_reports.insert(data.read_reports.end(), more.read_reports.begin(),
                             more.read_reports.end());
    return more;
  };
  if (!arguments.validation.empty()) {
    Splits more = other(arguments.validation);
    if (more.validation.empty() && !more.test.empty()) {
      warn("the test split of {} validates, so it no longer gives a fair test",
           printable(arguments.validation));
    }
    data.validation = more.validation.empty() ? test_part(more) : std::move(more.validation);
  }
  if (!arguments.test.empty()) {
    Splits more = other(arguments.test);
    data.test = test_part(more);
  }
  if (data.train.empty()) throw Error("{} has no training split", arguments.data);
  return data;
}

template <class Splits>
Divided<Splits> training_splits(Splits data, const Arguments& arguments,
                                const DivideOptions& options,
                                const std::function<void(const Splits&)>& before_limit) {
  const EarlierModel* const earlier = options.earlier;
  const bool by_content = options.method == SplitMethod::by_content;
  const bool draws_test = data.test.empty(), has_validation = !data.validation.empty();
  RowRecord record;
  if (earlier != nullptr) record = by_content ? known_rows(*earlier, data.train) : earlier->record;
  datasets::SplitOptions splitting{
      .seed = arguments.seed, .record = record, .method = options.method};
  if (earlier != nullptr && draws_test) doubt_record(record, *earlier);
  if (earlier != nullptr && is_unknown(record))
    splitting.record = presumed_record(data, *earlier, options.reverses);

  swap_sides(data, options.reverses && by_content);
  const Index left_out = earlier != nullptr && draws_test ? count_seen(data.train, record) : 0;
  data = prepare_splits(std::move(data), splitting);
  if (data.test.empty() && left_out > 0) throw_all_seen(arguments, *earlier);
  if (before_limit) before_limit(data);
  splitting.limit = arguments.limit.value_or(0);
  if (arguments.limit) data = prepare_splits(std::move(data), splitting);
  swap_sides(data, options.reverses && !by_content);
  if (has_validation) {
    RowRecord trained;
    trained.add(RowUse::trained, record.rows(RowUse::trained));
    trained.add(RowUse::trained, fingerprints(data.train));
    doubt_overlap(count_seen(data.validation, trained), data.validation.size(), "validation");
  }
  record.add(RowUse::tested, fingerprints(data.test));
  swap_sides(data, options.reverses);
  return {std::move(data), left_out, std::move(record)};
}

template <class Splits>
Divided<Splits> scoring_split(const Arguments& arguments, const Reader<Splits>& read,
                              const DivideOptions& options) {
  const EarlierModel& model = *options.earlier;
  Splits data = read(arguments.test.empty() ? arguments.data : arguments.test);
  Divided<Splits> scored;
  if (!data.test.empty() || !arguments.test.empty()) {
    scored.test = test_part(data);
  } else {
    const RowRecord record = known_rows(model, data.train);
    swap_sides(data, options.reverses);
    // A validation split, or a file named test or dev, is no test of a model that learnt from it.
    const auto& named = data.validation.empty() ? data.train : data.validation;
    if ((!data.validation.empty() || datasets::is_named_as_held_out(arguments.data)) &&
        2 * count_seen(named, record) < named.size()) {
      scored.test = test_part(data);
    } else {
      doubt_record(record, model);
      auto& all = data.train.empty() ? data.validation : data.train;
      const Index rows = all.size();
      scored.test = unseen_rows(std::move(all), record);
      scored.left_out = rows - scored.test.size();
    }
    swap_sides(scored, options.reverses);
  }
  if (scored.test.empty()) throw_all_seen(arguments, model);
  if (scored.left_out > 0) {
    note(
        "Left out {} that the model trained or validated on, or that may be copies of them; {} "
        "remain",
        counted(scored.left_out, "row"), grouped(scored.test.size()));
  }
  if (arguments.limit)
    scored.test = sample(std::move(scored.test), *arguments.limit, arguments.seed);
  scored.read_reports = std::move(data.read_reports);
  return scored;
}

#define HEED_INSTANTIATE_SPLITS(Splits)                                                    \
  template Splits given_splits(const Arguments&, const Reader<Splits>&);                   \
  template Divided<Splits> training_splits(Splits, const Arguments&, const DivideOptions&, \
                                           const std::function<void(const Splits&)>&);     \
  template Divided<Splits> scoring_split(const Arguments&, const Reader<Splits>&,          \
                                         const DivideOptions&);
HEED_INSTANTIATE_SPLITS(datasets::TextSplits)
HEED_INSTANTIATE_SPLITS(datasets::PairSplits)
#undef HEED_INSTANTIATE_SPLITS

}  // namespace heed::cli
