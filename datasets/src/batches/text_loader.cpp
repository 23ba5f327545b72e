#include <heed/core/creation.h>
#include <heed/core/random.h>
#include <heed/datasets/text_loader.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/internal/checks.h"
#include "core/kernels/parallel.h"
#include "datasets/src/batches/token_statistics.h"
#include "datasets/src/splits/gather.h"

namespace heed::datasets {
namespace {

constexpr Index texts_per_task = 128;

std::vector<std::int32_t> packed_document(const Document& document) {
  std::vector<std::int32_t> numbers;
  numbers.reserve(document.size() + token_count(document));
  for (const std::vector<Index>& sentence : document) {
    numbers.push_back(static_cast<std::int32_t>(sentence.size()));
    numbers.insert(numbers.end(), sentence.begin(), sentence.end());
  }
  return numbers;
}

Document unpacked_document(const std::vector<std::int32_t>& numbers) {
  Document document;
  for (auto length = numbers.begin(); length != numbers.end(); length += 1 + *length)
    document.emplace_back(length + 1, length + 1 + *length);
  return document;
}

// Each of the two texts by itself.
Document augmented_pair(Document pair, const Augmentation& augmentation, Generator& random) {
  for (std::vector<Index>& text : pair) {
    if (!text.empty()) text = augmented({std::move(text)}, augmentation, random).at(0);
  }
  return pair;
}

// Draws each id as often as it occurs in `texts`.
auto by_frequency(const std::vector<std::vector<std::int32_t>>& texts, Index vocabulary_size) {
  std::vector<Index> counts(vocabulary_size);
  for (const std::vector<std::int32_t>& text : texts) {
    for (const std::vector<Index>& sentence : unpacked_document(text)) {
      for (const Index id : sentence) ++counts[id];
    }
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return [totals = std::move(counts)](Index, Generator& random) -> Index {
    return std::ranges::upper_bound(totals, random.below(totals.back())) - totals.begin();
  };
}

}  // namespace

TextLoader::TextLoader(const TextDataset& data, const TokenizerBase& tokenizer,
                       const TextLoaderOptions& options)
    : LoaderBase(data.size(), options.batch_size, options.shuffle, options.seed),
      options_(options),
      texts_(data.size()),
      labels_(data.labels),
      label_sets_(data.label_sets),
      values_(data.values.begin(), data.values.end()),
      classes_(std::ssize(data.classes)),
      unknown_id_(tokenizer.special_ids().unknown),
      has_pairs_(data.has_pairs()) {
  if (options.max_length < 0) {
    throw Error("TextLoader: max_length must be 0 (no limit) or more, not {}", options.max_length);
  }
  heed::detail::check_fraction("TextLoader", "word_dropout", options.word_dropout);
  if (options.word_dropout > 0 && unknown_id_ < 0)
    throw Error("TextLoader: `word_dropout` must be 0, since the tokeniser has no unknown token");
  validate(data);
  Augmentation& augmentation = options_.augmentation;
  options_.sentences |= augmentation.shuffle_sentences > 0 || augmentation.reverse_sentences > 0;
  if (has_pairs_ && options_.sentences)
    throw Error("TextLoader: a pair is two sentences, so no others can be found or moved");

  std::vector<Index> lengths(data.size()), unknown(data.size());

  kernels::parallel_blocks(data.size(), texts_per_task, [&](Index begin, Index end) {
    for (Index example = begin; example < end; ++example) {
      try {
        Document document = options_.sentences ? tokenizer.encode_sentences(data.texts[example])
                                               : Document{tokenizer.encode(data.texts[example])};
        if (has_pairs_) document.push_back(tokenizer.encode(data.pairs[example]));
        lengths[example] = token_count(document);
        for (const std::vector<Index>& sentence : document)
          unknown[example] += std::count(sentence.begin(), sentence.end(), unknown_id_);
        texts_[example] = packed_document(
            has_pairs_ ? truncated_pair(std::move(document), options.max_length, options.keep)
                       : truncated(std::move(document), options.max_length, options.keep));
      } catch (const Error& error) {
        throw Error("TextLoader: example {}: {}", example, error.what());
      }
    }
  });
  std::vector<Index> costs(texts_.size());
  std::ranges::transform(texts_, costs.begin(), std::ranges::ssize);
  set_costs(std::move(costs));
  statistics_ = detail::statistics_of(std::move(lengths), unknown, options.max_length);
  if (augmentation.replace_words > 0 && !augmentation.replacement) {
    augmentation.replacement = by_frequency(texts_, tokenizer.size());
  }
}

Tensor TextLoader::targets(std::span<const Index> examples) const {
  if (!values_.empty()) return tensor(detail::gathered(values_, examples));
  if (label_sets_.empty()) return tensor(detail::gathered(labels_, examples));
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
  const Generator changes = Generator(options_.seed).fork("augmentation").fork(epoch);
  std::vector<Document> texts;
  for (const Index example : examples) {
    Generator random = changes.fork(example);
    Document text = unpacked_document(texts_[example]);
    texts.push_back(has_pairs_ ? augmented_pair(std::move(text), options_.augmentation, random)
                               : augmented(std::move(text), options_.augmentation, random));
    if (options_.word_dropout == 0) continue;
    random = dropout.fork(example);
    for (std::vector<Index>& sentence : texts.back()) {
      for (Index& id : sentence) id = random.uniform() < options_.word_dropout ? unknown_id_ : id;
    }
  }
  const Documents batch = documents(texts);
  return {batch.joined(), targets(examples), batch, {examples.begin(), examples.end()}};
}

}  // namespace heed::datasets
