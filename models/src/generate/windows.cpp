#include "models/src/generate/windows.h"

#include <heed/autograd/arithmetic.h>
#include <heed/autograd/indexing.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/tape.h>
#include <heed/core/creation.h>
#include <heed/core/random.h>

#include <cctype>

#include "core/kernels/parallel.h"
#include "models/src/generate/chat.h"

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

// Where the first window begins: late enough to reach well into a completion.
Index first_input(const TokenStream& stream, Index context) {
  return std::max<Index>(0, std::min(stream.first_scored - context / 2, stream.inputs() - context));
}

Index windows_in(const TokenStream& stream, Index context) {
  if (stream.first_scored >= stream.inputs()) return 0;
  return kernels::ceil_div(stream.inputs() - first_input(stream, context), context);
}

// Some of a piece's text, or a whole conversation.
struct CorpusBlock {
  std::size_t piece;
  std::string_view text;
  Index offset;  // Among the bytes of all the rows.
};

std::vector<CorpusBlock> corpus_blocks(const datasets::Corpus& data,
                                       const std::vector<datasets::Corpus::Piece>& pieces) {
  std::vector<CorpusBlock> blocks;
  Index offset = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const bool is_text = data.rows[pieces[i].first_row].conversation.messages.empty();
    for (std::string_view rest = pieces[i].text; !rest.empty();) {
      const std::size_t length = is_text ? first_block_length(rest) : rest.size();
      blocks.push_back({i, rest.substr(0, length), offset});
      rest.remove_prefix(length);
      offset += static_cast<Index>(length);
    }
  }
  return blocks;
}

}  // namespace

std::vector<TokenStream> token_streams(const datasets::Corpus& data, const GptParts& model,
                                       const OnProgress& on_progress,
                                       const std::vector<bool>& seen_rows) {
  const std::vector<datasets::Corpus::Piece> pieces = data.pieces();
  const std::vector<CorpusBlock> blocks = corpus_blocks(data, pieces);
  const ChatFormat chat(model);
  std::vector<bool> seen_bytes;
  for (std::size_t row = 0; row < seen_rows.size(); ++row)
    seen_bytes.insert(seen_bytes.end(), data.rows[row].text.size(), seen_rows[row]);

  const auto encoded = [&](const CorpusBlock& block) {
    const datasets::Corpus::Piece& piece = pieces[block.piece];
    const datasets::Conversation& conversation = data.rows[piece.first_row].conversation;
    TokenStream part;
    const auto add = [&](Index id, Index byte) {
      part.ids.push_back(static_cast<std::int32_t>(id));
      if (!seen_bytes.empty())
        part.is_seen.push_back(
            seen_bytes[block.offset + std::min(byte, std::ssize(block.text) - 1)]);
    };
    if (!conversation.messages.empty()) {
      part = chat.stream(conversation);
      if (!seen_bytes.empty()) part.is_seen.assign(part.ids.size(), seen_bytes[block.offset]);
      return part;
    }
    const std::string_view whole = piece.text;
    if (block.text.begin() == whole.begin()) add(model.markers.start, 0);
    if (seen_bytes.empty()) {
      for (const Index id : model.vocabulary.encode(block.text)) add(id, 0);
    } else {
      for (const datasets::EncodedToken& token : model.vocabulary.encode_with_offsets(block.text))
        add(token.id, token.begin);
    }
    if (block.text.end() == whole.end() && piece.ends_document && !model.markers.ends.empty())
      add(model.markers.ends[0], std::ssize(block.text));
    return part;
  };

  std::vector<TokenStream> streams;
  for (Index first = 0, end = 0; first < std::ssize(blocks); first = end) {
    for (std::size_t bytes = 0; end < std::ssize(blocks) && bytes < bytes_between_reports;)
      bytes += blocks[end++].text.size();
    std::vector<TokenStream> parts(end - first);
    kernels::parallel_for(end - first, [&](Index i) { parts[i] = encoded(blocks[first + i]); });
    for (Index i = first; i < end; ++i) {
      TokenStream& part = parts[i - first];
      if (i == 0 || blocks[i].piece != blocks[i - 1].piece) {
        streams.push_back(std::move(part));
      } else {
        std::ranges::copy(part.ids, std::back_inserter(streams.back().ids));
        std::ranges::copy(part.is_seen, std::back_inserter(streams.back().is_seen));
      }
    }
    if (on_progress && end < std::ssize(blocks)) on_progress(end, std::ssize(blocks));
  }
  return streams;
}

Index input_tokens(const std::vector<TokenStream>& streams) {
  Index total = 0;
  for (const TokenStream& stream : streams) total += stream.inputs();
  return total;
}

std::vector<Index> TokenWindow::inputs(bool restarts) const {
  std::vector<Index> ids(stream->ids.begin() + begin, stream->ids.begin() + end);
  if (restarts && ids.size() > 1) ids[0] = stream->ids.front();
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
    const TokenStream& stream = streams_[which];
    const Index inputs = stream.inputs(), first = first_input(stream, context);
    Generator random = Generator(options_.seed).fork("windows").fork(epoch).fork(which);
    // The first window starts the stream and the last ends it. The others shift together.
    const Index earliest = first + number * context - context / 2, latest = inputs - context;
    Index begin = std::min(earliest + random.below(context), latest);
    if (example + 1 == firsts_[which + 1]) begin = std::max(earliest, latest);
    const bool may_lack_start = !options_.prompts_have_start && !stream.is_conversation;
    if (number == 0) begin = may_lack_start && inputs > 1 ? random.below(2) : first;
    batch.push_back({&stream, begin, std::min(begin + context, inputs)});
  }
  return batch;
}

optim::BatchResult windows_loss(const Gpt& network, std::span<const TokenWindow> windows,
                                Index room, bool restarts) {
  const auto first_scored = [](const TokenWindow& window) {
    return std::max(window.begin, window.stream->first_scored);
  };
  Index total = 0, total_scored = 0;
  for (const TokenWindow& window : windows) {
    total += window.size();
    total_scored += window.end - first_scored(window);
  }
  std::vector<std::vector<Index>> inputs;
  std::vector<Index> rows, targets;
  Index tokens = 0;
  const auto share_of_part = [&] {
    Tensor states = network.states(sequences(inputs), tokens > room).values();
    if (std::ssize(rows) < tokens) states = index_select(states, 0, tensor(rows));
    return network.losses(states, tensor(targets), Reduction::sum) / total_scored;
  };
  double earlier_shares = 0;
  for (const TokenWindow& window : windows) {
    if (!inputs.empty() && tokens + window.size() > room) {
      Tape tape;
      const Tensor share = share_of_part();
      tape.backward(share);
      earlier_shares += share.item<double>();
      inputs.clear();
      rows.clear();
      targets.clear();
      tokens = 0;
    }
    inputs.push_back(window.inputs(restarts));
    for (Index at = first_scored(window); at < window.end; ++at) {
      rows.push_back(tokens + at - window.begin);
      targets.push_back(window.stream->ids[at + 1]);
    }
    tokens += window.size();
  }
  return {share_of_part() + earlier_shares, static_cast<double>(total_scored), {}, total};
}

}  // namespace heed::models
