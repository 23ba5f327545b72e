// The parts of report.html that every task has.
#pragma once

#include <heed/models/train_options.h>

#include "commands.h"
#include "html.h"
#include "output.h"

namespace heed::cli {

struct Figure {
  std::string value, name;
};

// `figures`, and then the epoch and the time. Below them stand any `overlap`, and the warnings.
Html headline(const models::TrainingReport& report, std::vector<Figure> figures,
              const std::string& overlap);

// The metric whose curve stands beside the loss's.
struct Charted {
  const char* metric;
  const char* title;
  double scale;
};

Html learning_curves(const optim::History& history, const Charted& charted);
// The first row is the heading, and the first `text_columns` columns are words.
Html table_of(const Table& rows, std::size_t text_columns);
Html settings_section(models::Settings all, const Arguments& arguments);
Html data_section(const std::vector<std::string>& paragraphs);
void write_report_page(const std::filesystem::path& folder, const Arguments& arguments,
                       const Html& body);

}  // namespace heed::cli
