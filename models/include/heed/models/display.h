// What a task has to show, whichever front end shows it: a terminal, a page or a notebook. All
// text is plain, and may be users' own, so a front end must escape it.
#pragma once

#include <heed/core/tensor.h>

#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace heed::models {

/// Lines of text.
using Lines = std::vector<std::string>;

/// Rows of cells, of which the first is the heading.
struct Table {
  std::vector<std::vector<std::string>> rows = {};
  Index text_columns = 1;  ///< The first so many hold words, and the others numbers.
  /// Empty, or for each cell below the heading a shade from -1 (bad) to 1 (good).
  std::vector<std::vector<double>> shades = {};
};

/// A token of a text, or the gap between two.
struct Highlight {
  std::string text;
  bool is_token = false;
  double value = 0;     ///< Its attention or saliency.
  double strength = 0;  ///< The shade, from -1 to 1.
  bool known = true;    ///< Whether the vocabulary has it.
};

/// A text with a shade behind each token.
using Highlights = std::vector<Highlight>;

/// A span of a text with its label, or the stretch between two spans.
struct TaggedPiece {
  std::string text;
  std::string label = {};  ///< Empty between spans.
  double probability = 1;
};

/// A text with its spans marked.
using TaggedText = std::vector<TaggedPiece>;

/// What each output token attended to: input tokens, or the frames of a spectrogram.
struct HeatMap {
  std::vector<std::string> output_tokens;
  std::vector<std::string> input_tokens;
  Tensor spectrogram;  ///< [frames, bands], or undefined.
  Tensor weights;      ///< [output tokens, input tokens or frames]
};

/// The points of one colour in a Chart.
struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points = {};
  bool line = true;
  bool dots = false;
};

/// A plot of one or two series.
struct Chart {
  std::string title;
  std::string x_name;
  std::vector<Series> series;
};

/// A headline number, such as "90.52%", and what it is.
struct Figure {
  std::string value, name;
};

/// A part of a Page: lines, a table, a shaded text, a heat map, charts, figures, names with their
/// values, or tagged texts.
struct Section {
  std::string title;  ///< May be empty.
  std::variant<Lines, Table, Highlights, HeatMap, std::vector<Chart>, std::vector<Figure>,
               std::map<std::string, std::string>, std::vector<TaggedText>>
      content;
};

/// A run's report, or an explanation.
struct Page {
  std::string title;
  std::vector<Section> sections = {};
};

}  // namespace heed::models
