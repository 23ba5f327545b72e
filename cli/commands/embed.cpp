#include <fmt/ranges.h>
#include <heed/datasets/vector_writer.h>
#include <heed/models/embedder.h>

#include "commands/rows.h"
#include "terminal/interrupt.h"
#include "terminal/progress.h"

namespace heed::cli {
namespace {

struct EmbeddedRow {
  std::vector<float> vector;
  std::vector<models::Caveat> caveats;
};

Answerer<EmbeddedRow> row_embedder(const models::Embedder& model, const Arguments& arguments) {
  return {
      model, [&model, &arguments](std::span<const datasets::InputRow> rows, Index) {
        std::vector<EmbeddedRow> all;
        for (const models::TextVector& one : model.embed_all(texts_of(rows), {arguments.prefix}))
          all.push_back({one.vector, model.caveats(one)});
        return all;
      }};
}

}  // namespace

void embed(const Arguments& arguments) {
  const auto model = open_model<models::Embedder>(arguments);
  const std::vector<datasets::InputRow> given = given_rows(model, arguments);
  std::optional<datasets::RowReader> reader;
  if (given.empty()) reader = open_rows(model, arguments);
  std::optional<datasets::VectorWriter> file;
  if (!arguments.output.empty()) {
    file.emplace(arguments.output, model.dimensions(),
                 datasets::VectorWriterOptions{arguments.overwrite, reader ? reader->path() : ""});
  }

  ProgressBar progress("embedding", "rows");
  // A bar would break up the lines on a terminal, and a pipe's next text may be long in coming.
  const bool shows_progress = file || (arguments.input && !is_terminal(stdout));
  Index rows = 0;
  const auto give = [&](const datasets::InputRow& input, const EmbeddedRow& row) {
    if (file) {
      file->write(row.vector, input.file);
    } else if (arguments.json) {
      print_line("{}", datasets::vector_json(row.vector, input.file));
    } else {
      print_line("{}{}", file_field(input), fmt::join(row.vector, "\t"));
    }
    if (shows_progress) progress.update(++rows, 0);
  };
  Answerer<EmbeddedRow> answerer = row_embedder(model, arguments);
  reader ? answerer.answer(*reader, give) : answerer.answer(given, "text", give);
  progress.clear();
  answerer.finish();
  if (!file) return;

  const DeferInterrupts until_whole;
  file->commit();
  note("Wrote {} of {} to {}", counted(rows, "vector"), counted(model.dimensions(), "dimension"),
       printable(arguments.output));
  if (arguments.json)
    print_json({{"output", arguments.output}, {"rows", rows}, {"dimensions", model.dimensions()}});
}

}  // namespace heed::cli
