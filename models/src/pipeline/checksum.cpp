#include "models/src/pipeline/checksum.h"

#include <bit>

namespace heed::models {

void Checksum::add(std::string_view bytes) {
  add(std::ssize(bytes));
  for (const unsigned char byte : bytes) mix(byte);
}

std::string checksum_of(const NamedTensors& tensors) {
  Checksum checksum;
  for (const auto& [name, tensor] : tensors) {
    // Not through `data`, whose span would keep Adam from ever being lazy with this tensor.
    checksum.add_floats(tensor.detach().to_vector<float>());
  }
  return checksum.text();
}

std::string described(const datasets::TextDataset& data) {
  Checksum checksum;
  for (Index example = 0; example < data.size(); ++example) {
    checksum.add(data.texts[example]);
    if (data.has_pairs()) checksum.add(data.pairs[example]);
    for (const Index label : data.labels_of(example)) checksum.add(data.classes[label]);
    if (data.has_values()) checksum.add(std::bit_cast<Index>(data.values[example]));
  }
  return fmt::format("{} examples ({})", data.size(), checksum.text());
}

std::string described(const datasets::PairDataset& data) {
  Checksum checksum;
  for (Index i = 0; i < data.size(); ++i) {
    checksum.add(data.targets[i]);
    if (!data.is_speech()) checksum.add(data.sources[i]);
  }
  for (const datasets::Audio& audio : data.recordings) {
    checksum.add(audio.sample_rate);
    checksum.add_floats(audio.samples);
  }
  for (const auto& others : data.alternatives) {
    for (const std::string& other : others) checksum.add(other);
  }
  return fmt::format("{} examples ({})", data.size(), checksum.text());
}

std::string described(const datasets::TaggedDataset& data) {
  Checksum checksum;
  for (Index example = 0; example < data.size(); ++example) {
    checksum.add(data.texts[example]);
    for (const datasets::ByteRange& token : data.tokens[example]) checksum.add(token.end);
    for (const std::string& tag : data.tags[example]) checksum.add(tag);
  }
  return fmt::format("{} examples ({})", data.size(), checksum.text());
}

}  // namespace heed::models
