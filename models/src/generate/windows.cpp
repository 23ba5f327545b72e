#include "models/src/generate/windows.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/core/random.h>

#include <cctype>

#include "core/kernels/parallel.h"

namespace heed::models {
namespace {

constexpr std::size_t tokenised_block_bytes = 1 << 18;
constexpr std::size_t bytes_between_reports = 1 << 22;

// A long text is tokenised in blocks. They end after a line break between two visible characters,
// which no tokeniser's word spans.
std::size_t first_block_length(std::string_view text) {
  const auto is_space = [&](std::size_t at) { return std::isspace(text[at] & 0xff) != 0; };
  for (std::size_t at = text.find('\n', tokenised_block_bytes); at < text.size() - 1;
       at = text.find('\n', at + 1)) {
    if (!is_space(at - 1) && !is_space(at + 1)) return at + 1;
  }
  return text.size();
}

Index windows_in(const TokenStream& stream, Index context) {
  return kernels::ceil_div(std::ssize(stream) - 1, context);
}

}  // namespace

std::vector<TokenStream> token_streams(const datasets::Corpus& data, const GptParts& model,
                                       const OnProgress& on_progress) {
  const std::vector<datasets::Corpus::Piece> pieces = data.pieces();
  std::vector<std::pair<std::size_t, std::string_view>> blocks;  // Each with its piece's number.
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (std::string_view rest = pieces[i].text; !rest.empty();
         rest.remove_prefix(blocks.back().second.size()))
      blocks.emplace_back(i, rest.substr(0, first_block_length(rest)));
  }
  std::vector<TokenStream> streams(pieces.size(), {static_cast<std::int32_t>(model.markers.start)});
  for (Index first = 0, end = 0; first < std::ssize(blocks); first = end) {
    for (std::size_t bytes = 0; end < std::ssize(blocks) && bytes < bytes_between_reports;)
      bytes += blocks[end++].second.size();
    std::vector<std::vector<Index>> ids(end - first);
    kernels::parallel_for(
        end - first, [&](Index i) { ids[i] = model.vocabulary.encode(blocks[first + i].second); });
    for (Index i = first; i < end; ++i)
      std::ranges::copy(ids[i - first], std::back_inserter(streams[blocks[i].first]));
    if (on_progress && end < std::ssize(blocks)) on_progress(end, std::ssize(blocks));
  }
  for (std::size_t i = 0; i < pieces.size() && !model.markers.ends.empty(); ++i) {
    if (pieces[i].ends_document) streams[i].push_back(model.markers.ends[0]);
  }
  return streams;
}

Index predicted_tokens(const std::vector<TokenStream>& streams) {
  Index total = 0;
  for (const TokenStream& stream : streams) total += std::ssize(stream) - 1;
  return total;
}

std::vector<Index> TokenWindow::inputs(bool restarts) const {
  std::vector<Index> ids(stream->begin() + begin, stream->begin() + end);
  if (restarts && ids.size() > 1) ids[0] = stream->front();
  return ids;
}

Index WindowLoader::count_windows(const std::vector<TokenStream>& streams, Index context) {
  Index total = 0;
  for (const TokenStream& stream : streams) total += windows_in(stream, context);
  return total;
}

WindowLoader::WindowLoader(const std::vector<TokenStream>& streams, const Options& options)
    : LoaderBase(count_windows(streams, options.context), options.batch_size, true, options.seed),
      streams_(streams),
      options_(options) {
  for (const TokenStream& stream : streams)
    firsts_.push_back(firsts_.back() + windows_in(stream, options.context));
}

WindowLoader::Batch WindowLoader::collate(std::span<const Index> examples, Index epoch) const {
  Batch batch;
  for (const Index example : examples) {
    const Index which = std::ranges::upper_bound(firsts_, example) - firsts_.begin() - 1;
    const Index number = example - firsts_[which], context = options_.context;
    const Index inputs = std::ssize(streams_[which]) - 1;
    Generator random = Generator(options_.seed).fork("windows").fork(epoch).fork(which);
    // The first window starts the stream and the last ends it. The others shift together.
    const Index earliest = number * context - context / 2, latest = inputs - context;
    Index begin = std::min(earliest + random.below(context), latest);
    if (example + 1 == firsts_[which + 1]) begin = std::max(earliest, latest);
    if (number == 0) begin = !options_.prompts_have_start && inputs > 1 ? random.below(2) : 0;
    batch.push_back({&streams_[which], begin, std::min(begin + context, inputs)});
  }
  return batch;
}

optim::BatchResult windows_loss(const Gpt& network, std::span<const TokenWindow> windows,
                                Index room, bool restarts) {
  Index total = 0;
  for (const TokenWindow& window : windows) total += window.size();
  std::vector<std::vector<Index>> inputs;
  std::vector<Index> targets;
  const auto share_of_part = [&] {
    const Sequences states = network.states(sequences(inputs), std::ssize(targets) > room);
    return network.losses(states.values(), tensor(targets), Reduction::sum) / total;
  };
  double earlier_shares = 0;
  for (const TokenWindow& window : windows) {
    if (!inputs.empty() && std::ssize(targets) + window.size() > room) {
      Tape tape;
      const Tensor share = share_of_part();
      tape.backward(share);
      earlier_shares += share.item<double>();
      inputs.clear();
      targets.clear();
    }
    inputs.push_back(window.inputs(restarts));
    std::copy_n(window.stream->begin() + window.begin + 1, window.size(),
                std::back_inserter(targets));
  }
  return {share_of_part() + earlier_shares, static_cast<double>(total), {}, total};
}

}  // namespace heed::models
