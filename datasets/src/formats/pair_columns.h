// Which columns of a table, or keys of a JSON object, hold the sources and the targets.
#pragma once

#include <heed/datasets/read_pairs.h>

#include "datasets/src/formats/columns.h"

namespace heed::datasets::detail {

ColumnRequest pair_request(const PairReadOptions& options);

// Whether `name` is a language's two-letter code, or its name in itself or a major language.
bool is_language(std::string_view name);

// By their names; or else, where only two are languages or only two are `in_use`, by their order.
// Throws as `choose_column` does.
Columns choose_pair_columns(const std::vector<std::string>& names, const std::vector<Index>& in_use,
                            const ColumnRequest& request, const std::string& where);

}  // namespace heed::datasets::detail
