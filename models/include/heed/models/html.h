// A report or an explanation as HTML, for a file, a browser or a notebook.
#pragma once

#include <heed/models/display.h>

#include <functional>

namespace heed::models {

/// How to write a Page.
struct HtmlOptions {
  /// Rewrites each of the library's messages, as a front end with its own names for options must.
  std::function<std::string(std::string)> reword = {};
};

/// A whole document. It has no script, and forbids loading anything. Users' text stays text.
std::string html_document(const Page& page, const HtmlOptions& options = {});

/// The same content as one element for another page, with a style that applies only inside it.
std::string html_fragment(const Page& page, const HtmlOptions& options = {});

}  // namespace heed::models
