// How a sequence-to-sequence model plugs into the pipeline and the catalog.
#pragma once

#include <heed/models/decoders.h>

#include "models/src/pipeline/settings.h"

namespace heed::models {

struct DecoderPlace {
  nn::Scope scope;
  Index vocabulary_size;
  MemoryShape memory;
  Tying tying;
};

struct Seq2SeqArchitecture {
  std::string name;
  const char* task;
  std::string description;
  std::vector<Setting> settings;
  Settings demo_settings;
  // These multiply the automatic number of epochs. Each step on prose costs more, and overfits
  // sooner.
  double epoch_scale, prose_epoch_scale;
  std::unique_ptr<Decoder> (*decoder)(const DecoderPlace& place, const Settings& settings);
  // Whether the output layer reads `hidden` features, rather than `embedding`.
  bool writes_from_hidden = false;

  bool listens() const { return std::string_view(task) == speech_task; }
};

const std::vector<Seq2SeqArchitecture>& seq2seq_architectures();
const Seq2SeqArchitecture& seq2seq_architecture(const std::string& name);

// The scopes are "embed", "encoder" and "decoder". Speech has no source vocabulary.
Seq2Seq build_network(const Seq2SeqArchitecture& architecture, const nn::Scope& scope,
                      Index source_vocabulary, Index target_vocabulary, const Settings& settings);

// Throws a SettingError for settings that cannot work together.
void check_architecture(const Seq2SeqArchitecture& architecture, Settings settings);

// The parts of the settings and of the network that the architectures share.
std::vector<Setting> with_seq2seq_settings(std::vector<Setting> own, const Settings& defaults);
std::vector<Setting> with_attention_settings(std::vector<Setting> own);
nn::DecoderAttentionOptions attention_options(const Settings& settings);
SelfAttentionOptions self_attention_options(const Settings& settings, const std::string& layers);

}  // namespace heed::models
