// Text as token ids, and the windows of them that a model trains on.
#pragma once

#include <heed/datasets/corpus.h>
#include <heed/datasets/epochs.h>
#include <heed/optim/reports.h>

#include "models/src/pipeline/model_state.h"
#include "models/src/published/published_decoder.h"

namespace heed::models {

// A conversation, or one piece of text: the start token, its own, and the end token if it ends a
// document. Each but the last is an input, which predicts the next.
struct TokenStream {
  Index inputs() const { return std::ssize(ids) - 1; }

  std::vector<std::int32_t> ids = {};
  Index first_scored = 0;  // The inputs before it predict a prompt, which is no part of the loss.
  bool is_conversation = false;
  std::vector<bool> is_seen = {};  // Empty, or for each id, whether its row is among `seen_rows`.
};

// `seen_rows` is empty, or has an item for each row.
std::vector<TokenStream> token_streams(const datasets::Corpus& data, const GptParts& model,
                                       const OnProgress& on_progress,
                                       const std::vector<bool>& seen_rows = {});
Index input_tokens(const std::vector<TokenStream>& streams);

// The inputs [begin, end) of a stream, each of which predicts the token after it.
struct TokenWindow {
  Index size() const { return end - begin; }
  // With `restarts`, the stream's start token takes the place of the first.
  std::vector<Index> inputs(bool restarts) const;

  const TokenStream* stream;
  Index begin, end;
};

// Batches of windows that cover each stream but for the start of a long prompt. None spans two, so
// no document attends to another. Their edges move from epoch to epoch.
class WindowLoader : public datasets::LoaderBase {
 public:
  using Batch = std::vector<TokenWindow>;

  struct Options {
    Index context, batch_size;
    std::uint64_t seed;
    bool prompts_have_start;  // If not, the model must learn to begin a text either way.
  };

  static Index count_windows(const std::vector<TokenStream>& streams, Index context);
  WindowLoader(const std::vector<TokenStream>& streams, const Options& options);

  datasets::detail::BatchIterator<WindowLoader, Batch> begin() { return {*this, start_epoch()}; }
  Batch collate(std::span<const Index> examples, Index epoch) const;

 private:
  const std::vector<TokenStream>& streams_;
  Options options_;
  std::vector<Index> firsts_{0};  // Each stream's first window, and then the number of windows.
};

// The mean cross-entropy of a batch, on the caller's tape. The windows go through the network about
// `room` tokens at a time, and all but the last part add their gradients here. A window that is
// longer than that is recomputed layer by layer.
optim::BatchResult windows_loss(const Gpt& network, std::span<const TokenWindow> windows,
                                Index room, bool restarts);

}  // namespace heed::models
