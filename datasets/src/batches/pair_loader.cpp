#include <heed/core/creation.h>
#include <heed/datasets/pair_loader.h>

#include <algorithm>

#include "core/kernels/parallel.h"
#include "datasets/src/batches/token_statistics.h"

namespace heed::datasets {
namespace {

Tensor augmented(const Tensor& features, const PairLoaderOptions& options, Generator& random) {
  if (options.noise > 0 && random.uniform() < options.noise) {
    const Tensor noisy = with_noise(features, random);
    if (options.max_source_length == 0 || noisy.size(0) <= options.max_source_length)
      return masked(noisy, options.masks, random);
  }
  return masked(features, options.masks, random);
}

}  // namespace

struct PairLoader::Encoded {
  struct Pair {
    std::vector<std::int32_t> source = {};  // Without `end_id`.
    Tensor features = {};                   // In its place, for speech.
    std::vector<std::int32_t> target = {};
    Index position = 0;  // In the data set.

    Index source_length() const {
      return features.defined() ? features.size(0) : std::ssize(source);
    }
  };

  Encoded(const PairDataset& data, const Codecs& codecs, const PairLoaderOptions& options);

  bool is_speech;
  std::vector<Pair> pairs;  // Those that are not too long.
  TokenStatistics sources, targets;
  Index silent = 0;
};

PairLoader::Encoded::Encoded(const PairDataset& data, const Codecs& codecs,
                             const PairLoaderOptions& options)
    : is_speech(data.is_speech()), pairs(data.size()) {
  validate(data);
  if (options.max_source_length < 0 || options.max_target_length < 0) {
    throw Error(
        "PairLoader: max_source_length and max_target_length must be 0 (no limit) or more, not {} "
        "and {}",
        options.max_source_length, options.max_target_length);
  }
  if (!(options.noise >= 0 && options.noise <= (options.trim_silence ? 1 : 0))) {
    throw Error("PairLoader: `noise` must be from 0 to 1, and 0 without `trim_silence`, not {}",
                options.noise);
  }
  if (!data.empty() && is_speech == codecs.source.has_value()) {
    throw Error(is_speech ? "PairLoader: the data is speech, but the codecs are for source texts"
                          : "PairLoader: the sources are texts, but there is no source codec");
  }
  const Index rate =
      is_speech && options.sample_rate == 0 ? data.recordings[0].sample_rate : options.sample_rate;

  std::vector<Index> source_lengths(data.size()), target_lengths(data.size());
  std::vector<Index> unknown_sources(data.size()), unknown_targets(data.size());
  const auto narrowed = [](const std::vector<Index>& ids) {
    return std::vector<std::int32_t>(ids.begin(), ids.end());
  };
  kernels::parallel_blocks(data.size(), is_speech ? 8 : 256, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Pair& pair = pairs[i];
      pair.position = i;
      try {
        if (is_speech) {
          pair.features = options.trim_silence ? voice_features(data.recordings[i], rate)
                                               : speech_features(data.recordings[i], rate);
        } else {
          pair.source = narrowed(codecs.source->encode(codecs.source->conformed(data.sources[i])));
        }
        pair.target = narrowed(codecs.target.encode(data.targets[i]));
      } catch (const Error& error) {
        throw Error("PairLoader: example {}: {}", i, error.what());
      }
      source_lengths[i] = pair.source_length();
      target_lengths[i] = std::ssize(pair.target);
      unknown_sources[i] = std::count(pair.source.begin(), pair.source.end(), Codec::unknown_id);
      unknown_targets[i] = std::count(pair.target.begin(), pair.target.end(), Codec::unknown_id);
    }
  });
  sources =
      detail::statistics_of(std::move(source_lengths), unknown_sources, options.max_source_length);
  targets =
      detail::statistics_of(std::move(target_lengths), unknown_targets, options.max_target_length);

  if (is_speech)
    silent = std::erase_if(pairs, [](const Pair& pair) { return pair.source_length() == 0; });
  const auto exceeds = [](Index length, Index limit) { return limit != 0 && length > limit; };
  std::erase_if(pairs, [&](const Pair& pair) {
    return exceeds(pair.source_length(), options.max_source_length) ||
           exceeds(std::ssize(pair.target), options.max_target_length);
  });
}

PairLoader::PairLoader(const PairDataset& data, const Codecs& codecs,
                       const PairLoaderOptions& options)
    : PairLoader(std::make_shared<const Encoded>(data, codecs, options), options) {}

PairLoader::PairLoader(std::shared_ptr<const Encoded> encoded, const PairLoaderOptions& options)
    : LoaderBase(std::ssize(encoded->pairs), options.batch_size, options.shuffle, options.seed),
      encoded_(std::move(encoded)),
      options_(options) {
  std::vector<Index> costs(encoded_->pairs.size());
  std::ranges::transform(encoded_->pairs, costs.begin(), [](const Encoded::Pair& pair) {
    return pair.source_length() + std::ssize(pair.target);
  });
  set_costs(std::move(costs));
}

PairBatch PairLoader::collate(std::span<const Index> examples, Index epoch) const {
  const Generator masks = Generator(options_.seed).fork("masks").fork(epoch);
  std::vector<Index> source_ids, target_ids, source_lengths, target_lengths, positions;
  std::vector<float> frames;
  for (const Index example : examples) {
    const Encoded::Pair& pair = encoded_->pairs[example];
    if (encoded_->is_speech) {
      Generator random = masks.fork(example);
      const Tensor features = augmented(pair.features, options_, random);
      const std::span<const float> values = features.data<float>();
      frames.insert(frames.end(), values.begin(), values.end());
      source_lengths.push_back(features.size(0));
    } else {
      source_ids.insert(source_ids.end(), pair.source.begin(), pair.source.end());
      source_ids.push_back(Codec::end_id);
      source_lengths.push_back(pair.source_length() + 1);
    }
    target_ids.insert(target_ids.end(), pair.target.begin(), pair.target.end());
    target_lengths.push_back(std::ssize(pair.target));
    positions.push_back(pair.position);
  }
  constexpr Index bands = speech_log_mel.bands;
  return {{encoded_->is_speech ? tensor(frames, {std::ssize(frames) / bands, bands})
                               : tensor(source_ids),
           std::move(source_lengths)},
          {tensor(target_ids), std::move(target_lengths)},
          std::move(positions)};
}

const TokenStatistics& PairLoader::source_statistics() const { return encoded_->sources; }
const TokenStatistics& PairLoader::target_statistics() const { return encoded_->targets; }
Index PairLoader::silent_recordings() const { return encoded_->silent; }

}  // namespace heed::datasets
