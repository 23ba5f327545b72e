#include <heed/core/creation.h>
#include <heed/core/random.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/kernels/parallel.h"

namespace heed::datasets {
namespace {

constexpr Index texts_per_task = 128;

void drop_words(std::span<Index> ids, double chance, Generator random) {
  for (Index& id : ids) {
    if (random.uniform() < chance) id = Vocabulary::unknown_id;
  }
}

TokenStatistics statistics_of(std::vector<Index> lengths, const std::vector<Index>& unknown,
                              Index max_length) {
  if (lengths.empty()) return {};
  std::sort(lengths.begin(), lengths.end());
  const auto first_cut = std::upper_bound(lengths.begin(), lengths.end(), max_length);
  return {.tokens = std::reduce(lengths.begin(), lengths.end()),
          .unknown_tokens = std::reduce(unknown.begin(), unknown.end()),
          .median_length = lengths[lengths.size() / 2],
          .longest = lengths.back(),
          .texts_cut = max_length == 0 ? 0 : lengths.end() - first_cut};
}

}  // namespace

TextLoader::TextLoader(const TextDataset& data, const Vocabulary& vocabulary,
                       const TextLoaderOptions& options)
    : LoaderBase({data.size(), options.batch_size, options.shuffle, options.seed}),
      options_(options),
      ids_(data.size()),
      labels_(data.labels),
      label_sets_(data.label_sets),
      classes_(std::ssize(data.classes)) {
  if (options.max_length < 0) {
    throw Error("TextLoader: max_length must be 0 (no limit) or more, not {}", options.max_length);
  }
  if (!(options.word_dropout >= 0 && options.word_dropout <= 1)) {
    throw Error("TextLoader: word_dropout must be from 0 to 1, not {}", options.word_dropout);
  }
  validate(data);

  std::vector<Index> lengths(data.size()), unknown(data.size());

  kernels::parallel_blocks(data.size(), texts_per_task, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        std::vector<Index> ids = vocabulary.encode(data.texts[example]);
        lengths[example] = std::ssize(ids);
        unknown[example] = std::count(ids.begin(), ids.end(), Vocabulary::unknown_id);
        ids = truncated(std::move(ids), options.max_length, options.keep);
        ids_[example].assign(ids.begin(), ids.end());
      } catch (const Error& error) {
        throw Error("TextLoader: example {}: {}", example, error.what());
      }
    }
  });
  statistics_ = statistics_of(std::move(lengths), unknown, options.max_length);
}

Tensor TextLoader::targets(std::span<const Index> examples) const {
  if (label_sets_.empty()) {
    std::vector<Index> labels;
    for (const Index example : examples) labels.push_back(labels_[example]);
    return tensor(labels);
  }
  Tensor table = zeros({examples.size(), classes_});
  table.write<float>([&](std::span<float> cells) {
    for (Index row = 0; row < std::ssize(examples); ++row) {
      for (const Index label : label_sets_[examples[row]]) cells[row * classes_ + label] = 1;
    }
  });
  return table;
}

TextBatch TextLoader::collate(std::span<const Index> examples, Index epoch) const {
  const Generator dropout = Generator(options_.seed).fork("word_dropout").fork(epoch);
  std::vector<Index> tokens;
  std::vector<Index> lengths;
  for (const Index example : examples) {
    const std::vector<std::int32_t>& ids = ids_[example];
    tokens.insert(tokens.end(), ids.begin(), ids.end());
    lengths.push_back(std::ssize(ids));
    if (options_.word_dropout > 0) {
      drop_words(std::span(tokens).last(ids.size()), options_.word_dropout, dropout.fork(example));
    }
  }
  return {Sequences(tensor(tokens), std::move(lengths)), targets(examples)};
}

}  // namespace heed::datasets
