#include <heed/datasets/generated_pairs.h>
#include <heed/datasets/pair_loader.h>

#include <algorithm>
#include <set>

#include "tests/datasets/sounds.h"
#include "tests/datasets/summaries.h"

namespace heed::datasets {
namespace {

TEST_CASE("dividing pairs keeps their parts together, and equal sources too") {
  PairDataset data;
  for (int i = 0; i < 100; ++i) {
    data.sources.push_back(std::to_string(i % 50));
    data.targets.push_back(std::to_string(i));
    data.recordings.push_back({{static_cast<float>(i % 50)}, i});
    data.alternatives.push_back({std::to_string(i)});
  }
  const PairSplits splits = prepare_splits({data}, {.seed = 1});
  CHECK(splits.validation.size() == 10);
  CHECK(splits.test.size() == 10);
  std::size_t sources = 0;
  for (const PairDataset& split : {splits.train, splits.validation, splits.test}) {
    sources += std::set(split.sources.begin(), split.sources.end()).size();
    CHECK(split.targets.back() == std::to_string(split.recordings.back().sample_rate));
    CHECK(split.targets.back() == split.alternatives.back()[0]);
  }
  CHECK(sources == 50);
  CHECK(prepare_splits({data}, {.limit = 7}).train.size() == 7);
  CHECK(sample(data, 9, 1).targets == sample(data, 9, 1).targets);
  CHECK(sample(data, 9, 1).targets != sample(data, 9, 2).targets);

  PairDataset lopsided{{"a", "a", "a", "b"}, {"1", "2", "3", "4"}};
  CHECK(testing::summary(hold_out(lopsided, 0.1, 0)) == "b=4");
  CHECK(hold_out(lopsided, 0.9, 0).empty());
  CHECK_THROWS_WITH(validate(PairDataset{{"a"}, {}}), mentions("1 sources but 0 targets"));
}

TEST_CASE("generated dates spell their targets, and no day is in two splits") {
  const PairSplits dates = generate_dates(1000);
  std::set<std::string> days;
  for (const PairDataset* split : {&dates.train, &dates.validation, &dates.test}) {
    days.insert(split->targets.begin(), split->targets.end());
  }
  CHECK(days.size() == 1200);
  CHECK(*days.begin() >= "1950-01-01");
  CHECK(*days.rbegin() <= "2049-12-31");
  CHECK(testing::summary(generate_dates(4).train) ==
        "Thu, 12 Aug 2038=2038-08-12|7 Aug 2034=2034-08-07|July 20, 2015=2015-07-20|"
        "the 31st of August, 1995=1995-08-31");
  CHECK(generate_dates(4, 1).train.targets[0] != dates.train.targets[0]);
}

TEST_CASE("a pair loader ends the sources, and leaves out what is too long") {
  const PairDataset data{{"A b", "a a a", "", "z"}, {"x", "y", "x y", "x x x"}};
  const Codecs codecs{Codec::build(std::vector<std::string>{"a a b"}), Codec::build(data.targets)};
  PairLoader loader(data, codecs, {.max_source_length = 2, .max_target_length = 2});
  CHECK(loader.examples() == 2);
  const PairBatch batch = *loader.begin();
  CHECK(batch.sources.values().to_vector<Index>() == std::vector<Index>{3, 4, 1, 1});
  CHECK(batch.sources.lengths() == std::vector<Index>{3, 1});
  CHECK(batch.targets.values().to_vector<Index>() == std::vector<Index>{3, 3, 4});
  CHECK(batch.targets.lengths() == std::vector<Index>{1, 2});
  CHECK(loader.source_statistics().tokens == 6);
  CHECK(loader.source_statistics().unknown_tokens == 1);
  CHECK(loader.source_statistics().too_long == 1);
  CHECK(loader.target_statistics().too_long == 1);
  CHECK_THROWS_WITH(PairLoader(data, {std::nullopt, codecs.target}), mentions("no source codec"));
}

TEST_CASE("a speech loader has one rate, and masks by seed, epoch and example") {
  if (!testing::has_audio()) return;
  PairDataset data = generate_tones(2).train;
  data.recordings[1] = resampled(data.recordings[0], 16'000);
  const Codecs codecs{std::nullopt, Codec::build(data.targets)};
  const PairBatch plain = *PairLoader(data, codecs).begin();
  CHECK(plain.sources[0].to_vector<float>() ==
        speech_features(data.recordings[0], 8000).to_vector<float>());
  CHECK(plain.sources[1].shape() == plain.sources[0].shape());

  // The masks depend on the example and the epoch, and not on the batch.
  const auto last = [&](Index batch_size, Index epoch) {
    PairLoader loader(data, codecs,
                      {.batch_size = batch_size, .masks = {.time_masks = 2, .frequency_masks = 2}});
    loader.seek(epoch, 1 / batch_size);
    const PairBatch batch = *loader.begin();
    CHECK(batch.examples.back() == 1);
    return batch.sources[-1].to_vector<float>();
  };
  CHECK(last(2, 0) == last(1, 0));
  CHECK(last(1, 0) != last(1, 1));
}

}  // namespace
}  // namespace heed::datasets
