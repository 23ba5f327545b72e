#include <heed/models/detail/drawing.h>
#include <heed/models/html.h>

#include <algorithm>
#include <cmath>

#include "models/src/view/markup.h"

namespace heed::models::view {
namespace {

constexpr const char* page_style = R"(
.heed { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 62rem; padding: .5rem 1rem }
body.heed { margin: 1.5rem auto }
.heed h1 { font-size: 1.6rem; margin-bottom: 0 }
.heed h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; border-bottom: 1px solid #d8dde5 }
.heed table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.heed th, .heed td { padding: .2rem .7rem; text-align: right; vertical-align: top; border-bottom: 1px solid #edf0f4 }
.heed th { font-weight: 600; max-width: 16rem; overflow-wrap: break-word }
.heed .text { text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate }
.heed p.text { margin: .3rem 0 }
.heed .note { color: #5a6475 }
.heed .wide { overflow: auto; max-height: 48rem }
.heed .wide > table:not(.heat) th { position: sticky; top: 0; background: #fff }
@media print { .heed .wide { max-height: none } }
.heed .figures, .heed .charts { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; margin: 1rem 0 }
.heed .figures b { display: block; font-size: 1.7rem }
.heed .pairs { columns: 18rem; margin: 0; padding: 0; list-style: none }
.heed .views { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); gap: 0 2rem }
.heed .unknown { text-decoration: underline dotted }
.heed mark { color: inherit; border-radius: .25rem; padding: .05rem .25rem; unicode-bidi: isolate }
.heed mark small { font-size: .7rem; font-weight: 600; margin-inline-start: .35rem; user-select: none }
.heed .heat td { width: 1.4rem; min-width: 1.4rem; height: 1.4rem; padding: 0; border: 1px solid #edf0f4 }
.heed .heat th { padding: 0 .4rem; font-weight: 400; white-space: pre; border: 0 }
.heed .heat tr:first-child th { vertical-align: bottom }
.heed .heat tr:first-child .up { writing-mode: vertical-rl; padding: .4rem 0; text-align: right; vertical-align: middle }
.heed svg.sound { width: 100%; max-width: 56rem }
.heed svg { width: 29rem; max-width: 100%; font-size: 12px }
.heed svg text { fill: #5a6475 }
)";

constexpr const char* highlights_legend =
    "Orange marks attention above an even share, and words that speak for the answer. Blue marks "
    "words that speak against it, and a dotted line those that the model does not know. A word's "
    "saliency is what the answer's score, such as a label's log-odds, loses when it is deleted. "
    "Point at a word for its number.";

using view::markup_of;

Html markup_of(const Lines& lines) {
  Html all;
  for (const std::string& line : lines) all += html("<p class=\"text\">{}</p>\n", line);
  return all;
}

Html markup_of(const Table& table) {
  Html body;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    body += html("<tr>");
    for (Index i = 0; i < std::ssize(table.rows[row]); ++i) {
      Html attributes{i < table.text_columns ? R"( class="text")" : ""};
      if (const double shade = row > 0 && !table.shades.empty() ? table.shades[row - 1][i] : 0) {
        attributes += html(R"html( style="background:rgba({},{:.2f})")html",
                           shade > 0 ? "47,111,208" : "217,99,10", 0.6 * std::abs(shade));
      }
      body += html("<{0}{1}>{2}</{0}>", row == 0 ? "th" : "td", attributes, table.rows[row][i]);
    }
    body += html("</tr>\n");
  }
  return html("<div class=\"wide\"><table>\n{}</table></div>\n", body);
}

Html markup_of(const Highlights& highlights) {
  Html all;
  for (const Highlight& piece : highlights) {
    if (!piece.is_token) {
      all += html("{}", piece.text);
      continue;
    }
    all += html(R"html(<span{} style="background:rgba({},{:.2f})" title="{:.3g}">{}</span>)html",
                Html{piece.known ? "" : R"( class="unknown")"},
                piece.strength > 0 ? "255,140,20" : "70,140,255", 0.8 * std::abs(piece.strength),
                piece.value, piece.text);
  }
  return html("<p class=\"text\" dir=\"auto\">{}</p>\n", all);
}

Html markup_of(const std::vector<TaggedText>& texts) {
  constexpr std::size_t hue_step = 137;  // The golden angle keeps any number of hues apart.
  const auto numbers = detail::label_numbers(texts);
  Html all;
  for (const TaggedText& text : texts) {
    Html line;
    for (const TaggedPiece& piece : text) {
      if (piece.label.empty()) {
        line += html("{}", piece.text);
        continue;
      }
      line += html(
          R"html(<mark style="background:hsl({},85%,85%)" title="{:.3f}">{}<small>{}</small></mark>)html",
          (30 + hue_step * numbers.at(piece.label)) % 360, piece.probability, piece.text,
          piece.label);
    }
    all += html("<p class=\"text\" dir=\"auto\">{}</p>\n", line);
  }
  return all;
}

Html markup_of(const std::vector<Chart>& charts) {
  Html all;
  for (const Chart& chart : charts) all += markup_of(chart);
  return html("<div class=\"charts\">{}</div>\n", all);
}

Html markup_of(const std::vector<Figure>& figures) {
  Html all;
  for (const Figure& figure : figures)
    all += html(R"(<div><b>{}</b><span class="note">{}</span></div>)", figure.value, figure.name);
  return html("<div class=\"figures\">{}</div>\n", all);
}

Html markup_of(const std::map<std::string, std::string>& values) {
  Html all;
  for (const auto& [name, value] : values)
    all += html("<li class=\"text\"><span class=\"note\">{}</span> {}</li>\n", name, value);
  return html("<ul class=\"pairs\">\n{}</ul>\n", all);
}

Html body_of(const Page& page, const HtmlOptions& options) {
  Html body;
  for (Section section : page.sections) {
    if (Lines* lines = std::get_if<Lines>(&section.content); lines != nullptr && options.reword)
      std::ranges::transform(*lines, lines->begin(), options.reword);
    body +=
        html("<section>{}{}</section>\n",
             section.title.empty() ? Html() : html("<h2>{}</h2>\n", section.title),
             std::visit([](const auto& content) { return markup_of(content); }, section.content));
  }
  if (detail::has_highlights(page))
    body = html("<p class=\"note\">{}</p>\n<div class=\"views\">\n{}</div>\n", highlights_legend,
                body);
  return html("<h1>{}</h1>\n{}", page.title, body);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      result += letter == '\0' ? ' ' : letter;
    }
  }
  return result;
}

}  // namespace heed::models::view

namespace heed::models {

std::string html_document(const Page& page, const HtmlOptions& options) {
  constexpr const char* document = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style>
<body class="heed">
{}</html>
)";
  return view::html(document, page.title, view::Html{view::page_style},
                    view::body_of(page, options))
      .markup;
}

std::string html_fragment(const Page& page, const HtmlOptions& options) {
  // The last two classes keep a notebook from reading users' dollar signs as mathematics.
  return view::html(
             "<div class=\"heed tex2jax_ignore mathjax_ignore\"><style>{}</style>\n{}</div>\n",
             view::Html{view::page_style}, view::body_of(page, options))
      .markup;
}

}  // namespace heed::models
