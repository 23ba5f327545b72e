#include <heed/autograd/arithmetic.h>
#include <heed/autograd/reductions.h>
#include <heed/autograd/shaping.h>
#include <heed/autograd/windows.h>
#include <heed/models/detail/drawing.h>
#include <heed/models/detail/format.h>

#include <algorithm>

namespace heed::detail {
namespace {

// At most `most` columns, each the mean of some.
Tensor narrowed_to(const Tensor& matrix, Index most) {
  const Index span = (matrix.size(1) + most - 1) / most;
  return squeeze(avg_pool1d(unsqueeze(matrix, -1), span, {.ceil_mode = true}), -1);
}

}  // namespace

Grid rows_of(const Tensor& matrix) {
  Grid rows(matrix.size(0));
  for (Index i = 0; i < matrix.size(0); ++i) rows[i] = matrix[i].to_vector<double>();
  return rows;
}

Grid frame_weights(const models::HeatMap& map, Index most) {
  const Tensor weights = narrowed_to(map.weights, most);
  return rows_of(weights / maximum(max(weights, 1, {.keepdim = true}), 1e-30));
}

Grid loudness(const models::HeatMap& map, Index bands, Index frames) {
  const Tensor sound =
      flip(narrowed_to(transpose(narrowed_to(map.spectrogram, bands)), frames), {0});
  return rows_of(pow((sound - min(sound)) / maximum(max(sound) - min(sound), 1e-6), 2));
}

std::string token_label(const std::string& token) {
  return token.starts_with(' ') ? "␣" + token_label(token.substr(1))
                                : printable(shortened(token, 15));
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto code = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
    if (code == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F
      result += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      result +=
          code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, text[i]);
    }
  }
  return result;
}

std::map<std::string, std::size_t> label_numbers(const std::vector<models::TaggedText>& texts) {
  std::map<std::string, std::size_t> numbers;
  for (const models::TaggedText& text : texts) {
    for (const models::TaggedPiece& piece : text) {
      if (!piece.label.empty()) numbers.emplace(piece.label, numbers.size());
    }
  }
  return numbers;
}

bool has_highlights(const models::Page& page) {
  return std::ranges::any_of(page.sections, [](const models::Section& section) {
    return std::holds_alternative<models::Highlights>(section.content);
  });
}

}  // namespace heed::detail
