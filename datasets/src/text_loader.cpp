#include <heed/core/creation.h>
#include <heed/core/random.h>
#include <heed/datasets/text_loader.h>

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

}  // namespace

TextLoader::TextLoader(const TextDataset& data, const Vocabulary& vocabulary,
                       const TextLoaderOptions& options)
    : options_(options),
      epochs_(data.size(), options.batch_size, options.shuffle, options.seed),
      ids_(data.size()),
      labels_(data.labels) {
  if (options.max_length < 0) {
    throw Error("TextLoader: max_length must be 0 (no limit) or more, not {}", options.max_length);
  }
  if (!(options.word_dropout >= 0 && options.word_dropout <= 1)) {
    throw Error("TextLoader: word_dropout must be from 0 to 1, not {}", options.word_dropout);
  }
  validate(data);

  kernels::parallel_blocks(data.size(), texts_per_task, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        const std::vector<Index> ids =
            truncated(vocabulary.encode(data.texts[example]), options.max_length, options.keep);
        ids_[example].assign(ids.begin(), ids.end());
      } catch (const Error& error) {
        throw Error("TextLoader: example {}: {}", example, error.what());
      }
    }
  });
}

TextBatch TextLoader::collate(std::span<const Index> examples, Index epoch) const {
  const Generator dropout = Generator(options_.seed).fork("word_dropout").fork(epoch);
  std::vector<Index> tokens;
  std::vector<Index> lengths;
  std::vector<Index> labels;
  for (const Index example : examples) {
    const std::vector<std::int32_t>& ids = ids_[example];
    tokens.insert(tokens.end(), ids.begin(), ids.end());
    lengths.push_back(std::ssize(ids));
    labels.push_back(labels_[example]);
    if (options_.word_dropout > 0) {
      drop_words(std::span(tokens).last(ids.size()), options_.word_dropout, dropout.fork(example));
    }
  }
  return {Sequences(tensor(tokens), std::move(lengths)), tensor(labels)};
}

}  // namespace heed::datasets
