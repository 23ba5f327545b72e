// From the options `data`, `validation` and `test` to the rows that train, validate and test.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/locate.h>

#include <charconv>

#include "models/src/jobs/joining.h"
#include "models/src/jobs/reading.h"
#include "models/src/jobs/results.h"
#include "models/src/pipeline/training.h"

namespace heed::models {

template <class Splits>
struct Divided : Splits {
  Index left_out = 0;  // Of the test, because an earlier model has seen them.
  // For a model that trains on these: what its record holds beside their rows.
  datasets::RowRecord record = {};
  bool is_test_drawn = false;  // From the rows that would otherwise train.
};

// The record that a model of release 1.0 lacks. It can be rebuilt if its folder still has the
// checkpoint, and `data` is that run's undivided training file, perhaps with rows appended. This
// tries each length that the file may have had then, with each split held out or given apart.
template <class Data>
std::optional<datasets::RowRecord> recover_record(const Model& model, const Data& data,
                                                  const std::function<void(Data&)>& turn) {
  Metadata identity = checkpoint_identity(model.state().folder);
  if (identity.empty() || identity.contains(identity_keys::recipe)) return std::nullopt;
  const auto examples_in = [&](const char* key) {  // The number that starts a `described` text.
    Index count = 0;
    std::from_chars(identity[key].data(), identity[key].data() + identity[key].size(), count);
    return count;
  };
  for (const int held_out : {3, 2, 1, 0}) {
    const bool tests = (held_out & 1) != 0, validates = (held_out & 2) != 0;
    const Index kept = examples_in(identity_keys::train) +
                       (validates ? examples_in(identity_keys::validation) : 0);
    const Index guess = kept * 10 / 9;
    for (const Index length :
         tests ? std::set{guess - 1, guess, guess + 1, guess + 2, data.size()} : std::set{kept}) {
      if (length < 1 || length > data.size()) continue;
      constexpr auto method = datasets::SplitMethod::by_position;
      Data train = select_rows(data, first_positions(length)), test, validation;
      turn(train);
      if (tests) test = hold_out(train, 0.1, model.seed(), method);
      if (validates) validation = hold_out(train, tests ? 1 / 9.0 : 0.1, model.seed(), method);
      for (Data* split : {&train, &validation, &test}) turn(*split);
      if (described(train) != identity[identity_keys::train]) continue;
      datasets::RowRecord record = with_rows({}, train, validation);
      record.add(datasets::RowUse::tested, fingerprints(test));
      record.is_complete = !identity.contains(identity_keys::init_in_release_1);
      return record;
    }
  }
  return std::nullopt;
}

// All that it returns is in the direction in which the model reads.
template <class Splits>
struct Splitting {
  using Data = decltype(Splits::train);
  using RowRecord = datasets::RowRecord;
  using RowUse = datasets::RowUse;
  using SplitMethod = datasets::SplitMethod;

  // `data`, with any `validation` and `test` in place of its own.
  Splits read_given() const {
    const DataOptions& paths = job.data;
    Splits data = read_joined(paths.data, paths.more_data, true);
    const auto other = [&](const std::string& path, const Lines& others = {}) {
      Splits more = read_joined(path, others, false);
      std::ranges::copy(more.read_reports, std::back_inserter(data.read_reports));
      return more;
    };
    if (!paths.validation.empty()) {
      Splits more = other(paths.validation);
      if (more.validation.empty() && !more.test.empty())
        job.warn("the test split of {} validates, so it no longer gives a fair test",
                 paths.validation);
      data.validation = more.validation.empty() ? test_part(more) : std::move(more.validation);
    }
    if (!paths.test.empty()) {
      Splits more = other(paths.test, paths.more_test);
      data.test = test_part(more);
    }
    if (data.train.empty()) throw Error("{} has no training split", paths.data);
    return data;
  }

  // Holds out the splits that `data` lacks, and then applies the limit. `before_limit` sees all
  // rows, since what the limit leaves out is still held out.
  Divided<Splits> for_training(Splits data, SplitMethod method = SplitMethod::by_content,
                               const std::function<void(const Splits&)>& before_limit = {}) const {
    const bool draws_test = job.lacks_test(data), has_validation = !data.validation.empty();
    RowRecord record;
    if (earlier) record = method == SplitMethod::by_content ? known_rows(data) : earlier->record();
    datasets::SplitOptions options{.seed = job.seed, .record = record, .method = method};
    if (earlier && draws_test) {
      warn_if_incomplete(record);
      warn_of_losses(data.train, record, "and may make the test's score too high");
    }
    if (is_unknown(record)) {  // As if release 1.0 had trained the model on just this data.
      const Splits then =
          divide(data, {.seed = earlier->seed(), .method = SplitMethod::by_position});
      options.record = with_rows({}, then.train, then.validation);
      options.record.add(RowUse::tested, fingerprints(then.test));
    }

    const Index left_out = earlier && draws_test ? count_seen(data.train, record) : 0;
    // The splitter leaves a test that has any row as it is, so a stand-in keeps it from drawing
    // one.
    if (!job.holds_out_test()) data.test = select_rows(data.train, first_positions(1));
    data = divide(std::move(data), options);
    if (!job.holds_out_test()) data.test = select_rows(data.train, {});
    if (data.test.empty() && left_out > 0) refuse_all_seen();
    if (before_limit) before_limit(data);
    options.limit = job.data.limit;
    if (options.limit > 0) data = divide(std::move(data), options);
    if (has_validation) {
      RowRecord trained;
      trained.add(RowUse::trained, record.rows(RowUse::trained));
      trained.add(RowUse::trained, fingerprints(data.train));
      job.warn_of_overlap(count_seen(data.validation, trained), data.validation.size(),
                          "validation");
    }
    // A test that was given apart may be edits of other rows, whose parts it must not claim.
    draws_test ? record_rows(record, RowUse::tested, data.test)
               : record.add(RowUse::tested, fingerprints(data.test));
    return {std::move(data), left_out, std::move(record), draws_test};
  }

  // Only a test: all of one that the options or the data define, or else the rows that the earlier
  // model has not seen.
  Divided<Splits> for_scoring() const {
    const DataOptions& paths = job.data;
    Splits data = paths.test.empty() ? read_joined(paths.data, paths.more_data, false)
                                     : read_joined(paths.test, paths.more_test, false);
    Divided<Splits> scored;
    if (!data.test.empty() || !paths.test.empty()) {
      scored.test = test_part(data);
    } else {
      const RowRecord record = known_rows(data);
      // A validation split, or a file named test or dev, is no test of a model that learnt from it.
      const Data& named = data.validation.empty() ? data.train : data.validation;
      const bool is_held_out = datasets::is_named_as_held_out(paths.data) &&
                               std::ranges::all_of(paths.more_data, datasets::is_named_as_held_out);
      if ((!data.validation.empty() || is_held_out) &&
          2 * count_seen(named, record) < named.size()) {
        scored.test = test_part(data);
      } else {
        warn_if_incomplete(record);
        Data& all = data.train.empty() ? data.validation : data.train;
        warn_of_losses(all, record, "so only the model's old test rows are scored");
        const Index rows = all.size();
        scored.test = unseen_rows(std::move(all), record);
        scored.left_out = rows - scored.test.size();
      }
    }
    if (scored.test.empty()) refuse_all_seen();
    if (scored.left_out > 0) {
      job.note(
          "Left out {} that the model trained or validated on, or that may be copies of them; {} "
          "remain",
          counted(scored.left_out, "row"), grouped(scored.test.size()));
    }
    if (paths.limit > 0) scored.test = sample(std::move(scored.test), paths.limit, job.seed);
    scored.read_reports = std::move(data.read_reports);
    return scored;
  }

  void turn_all(Splits& data) const {
    for (Data* split : {&data.train, &data.validation, &data.test}) turn(*split);
  }

  Job& job;
  const Model* earlier;  // The model that the job scores, or goes on from.
  std::function<Splits(const std::string& name_or_path)> read;
  std::function<void(Data&)> turn;

 private:
  static Index count_seen(const Data& data, const RowRecord& record) {
    return std::ranges::count_if(recorded_uses(data, record), datasets::is_seen);
  }

  static bool is_unknown(const RowRecord& record) {
    return !record.is_complete && record.rows(RowUse::trained).empty();
  }

  Splits read_turned(const std::string& path) const {
    Splits data = read(path);
    turn_all(data);
    return data;
  }

  // Each file is read like those before it, where it can be.
  Splits read_joined(const std::string& first, const Lines& others, bool trains) const {
    // Among several files, `encoding` is meant for those that are not UTF-8.
    const auto read_one = [&, encoding = job.data.encoding](const std::string& path) {
      if (!others.empty() && !encoding.empty() && !is_pipe(path) && is_utf8(path))
        job.data.encoding.clear();
      Splits one = read_turned(path);
      job.data.encoding = encoding;
      return one;
    };
    Splits data = read_one(first);
    for (const std::string& path : others) {
      if (earlier && earlier->reading().exact_labels) job.data.exact_labels = true;
      job.joined_columns = first_named_columns(data.read_reports);
      if constexpr (requires { data.train.classes; }) job.joined_classes = data.train.classes;
      Splits more = read_one(path);
      if (data.test.empty() != more.test.empty() ||
          (!trains && data.test.empty() && data.validation.empty() != more.validation.empty())) {
        if (!trains)
          throw Error("only some of the data has splits of its own; score {} by itself", path);
        if (job.data.test.empty())
          job.warn("only some of the data has a test split, so none of the rest is tested");
      }
      if constexpr (requires { data.train.classes; })
        warn_if_unlike(job, data, more, earlier != nullptr);
      join(job, data, std::move(more));
    }
    job.joined_columns = {};
    job.joined_classes = {};
    return data;
  }

  Splits divide(Splits data, const datasets::SplitOptions& options) const {
    // Release 1.0 divided the data in the direction of its files.
    if (options.method == SplitMethod::by_position) turn_all(data);
    data = prepare_splits(std::move(data), options);
    if (options.method == SplitMethod::by_position) turn_all(data);
    return data;
  }

  RowRecord known_rows(const Splits& undivided) const {
    if (!is_unknown(earlier->record())) return earlier->record();
    return recover_record(*earlier, undivided.train, turn).value_or(earlier->record());
  }

  // Of a file that is given for the test: its test split, or else its validation split, or else
  // all.
  Data test_part(Splits& data) const {
    if (!data.test.empty()) return std::move(data.test);
    if (data.validation.empty()) return std::move(data.train);
    job.note("The data has no test split, so its validation split stands in");
    return std::move(data.validation);
  }

  void warn_if_incomplete(const RowRecord& record) const {
    if (record.is_complete) return;
    job.warn(
        "{} has no record of {} rows that it learnt from, so the score is too high if this data "
        "has any; give rows that it has never met as `test`",
        earlier->state().folder.string(), is_unknown(record) ? "the" : "some");
  }

  // A corpus is divided by position, and so has no such doubt.
  void warn_of_losses(const Data& data, const RowRecord& record, const char* effect) const {
    if (std::is_same_v<Data, datasets::Corpus>) return;
    const auto gone = static_cast<Index>(
        datasets::detail::suspect_losses(recorded_fingerprints(data, record), record));
    if (gone == 0) return;
    job.warn(
        "the data lacks {} that the model learnt from. Unless those were deleted, its new rows may "
        "be edited copies of them, {}. For a score on new rows, give them apart as `test`",
        counted(gone, "row"), effect);
  }

  [[noreturn]] void refuse_all_seen() const {
    const std::string folder = earlier->state().folder;
    throw Error(
        "{} has trained or validated on the rows of {}, so none is left for a fair test; give "
        "other rows as `test`",
        folder.empty() ? "the model" : folder,
        job.data.more_data.empty() ? job.data.data : "these files");
  }
};

}  // namespace heed::models
