// A row for each output token. Speech has its spectrogram below, on the same axis.
#include <heed/datasets/audio.h>
#include <heed/models/detail/drawing.h>
#include <heed/models/detail/format.h>

#include "models/src/view/markup.h"

namespace heed::models::view {
namespace {

using detail::frame_weights, detail::Grid, detail::loudness, detail::rows_of, detail::shortened,
    detail::token_label;

constexpr Index frames_on_page = 300;
constexpr double seconds_per_frame = datasets::speech_log_mel.hop_seconds;

Html token_table(const HeatMap& map) {
  Html body = html("<tr><th></th>");
  for (const std::string& token : map.input_tokens) {
    const bool is_short = shortened(token, 1) == token;
    body += html("<th{}><bdi>{}</bdi></th>", Html{is_short ? "" : R"( class="up")"},
                 token_label(token));
  }
  const Grid weights = rows_of(map.weights);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    body += html("</tr>\n<tr><th><bdi>{}</bdi></th>", token_label(map.output_tokens[i]));
    for (const double weight : weights[i]) {
      constexpr const char* shaded =
          R"html(<td title="{0:.2f}" style="background:rgba(217,99,10,{0:.2f})"></td>)html";
      body += weight < 0.005 ? html("<td></td>") : html(shaded, weight);
    }
  }
  return html("<div class=\"wide\"><table class=\"heat\">\n{}</tr></table></div>\n", body);
}

Html sound_picture(const HeatMap& map) {
  constexpr double left = 70, width = 700, row_height = 18, band_height = 4;
  Html body;
  double y = 0;
  const auto draw = [&](const std::vector<double>& row, double height, const char* colour) {
    const double cell = width / static_cast<double>(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (row[j] < 0.02) continue;
      body +=
          html(R"(<rect x="{:.2f}" y="{}" width="{:.2f}" height="{}" fill="{}" opacity="{:.2f}"/>)",
               left + cell * static_cast<double>(j), y, cell, height, colour, row[j]);
    }
    y += height;
  };
  const Grid weights = frame_weights(map, frames_on_page);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    body += html(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", left - 6, y + 13,
                 token_label(map.output_tokens[i]));
    draw(weights[i], row_height, "#d9630a");
  }
  y += 6;
  body += html(R"(<text x="{0}" y="{1}" text-anchor="end">high</text>)", left - 6, y + 12);
  for (const auto& band : loudness(map, map.spectrogram.size(1), frames_on_page))
    draw(band, band_height, "#1c2330");
  body += html(R"(<text x="{0}" y="{1}" text-anchor="end">low</text><text x="{2}" y="{3}">0</text>)"
               R"(<text x="{4}" y="{3}" text-anchor="end">{5:.2f} s</text>)",
               left - 6, y, left, y + 16, left + width,
               seconds_per_frame * static_cast<double>(map.spectrogram.size(0)));
  return html(
      R"(<svg class="sound" viewBox="0 0 {} {}" shape-rendering="crispEdges" role="img" aria-label="Attention over the spectrogram">{}</svg>)",
      left + width, y + 20, body);
}

}  // namespace

Html markup_of(const HeatMap& map) {
  const bool is_speech = map.spectrogram.defined();
  return html(
      "<p class=\"note\">Each row is a token that was written. Orange shows {} it attended "
      "to.</p>\n{}\n",
      is_speech ? "the moments of the spectrogram below that" : "the source's tokens that",
      is_speech ? sound_picture(map) : token_table(map));
}

}  // namespace heed::models::view
