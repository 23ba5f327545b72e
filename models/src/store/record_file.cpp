// A RowRecord as a file: a tensor of fingerprints for each use.
#include <heed/core/creation.h>

#include "core/internal/safetensors_file.h"
#include "models/src/store/model_files.h"
#include "nn/internal/stored_state.h"

namespace heed::models {

using datasets::RowUse;

constexpr detail::StoredFormat rows_format{"heed-rows", 1};
constexpr std::array<std::pair<RowUse, const char*>, 3> row_use_names{
    {{RowUse::trained, "trained"}, {RowUse::validated, "validated"}, {RowUse::tested, "tested"}}};

LazyRecord ready(datasets::RowRecord record) {
  std::promise<datasets::RowRecord> promise;
  promise.set_value(std::move(record));
  return promise.get_future();
}

void save_record(const std::filesystem::path& path, const datasets::RowRecord& record) {
  NamedTensors tensors;
  for (const auto& [use, name] : row_use_names)
    tensors[name] = tensor(std::vector<Index>(record.rows(use).begin(), record.rows(use).end()));
  if (!record.parts.all().empty()) {
    std::vector<Index> parts;
    for (const auto& [hash, row] : record.parts.all())
      parts.insert(parts.end(), {static_cast<Index>(hash), static_cast<Index>(row)});
    tensors["parts"] = tensor(parts);
  }
  Metadata metadata = rows_format.metadata();
  metadata["complete"] = record.is_complete ? "true" : "false";
  save_safetensors(path, tensors, metadata);
}

datasets::RowRecord read_record(const detail::InputFile& file) {
  detail::SafetensorsFile stored = detail::read_safetensors(file);
  rows_format.check(stored.metadata, file.path());
  datasets::RowRecord record;
  record.is_complete = stored.metadata["complete"] == "true";
  for (const auto& [use, name] : row_use_names) {
    const Tensor rows = stored.tensors[name];
    if (!rows.defined() || rows.dtype() != DType::i64)
      throw Error("{} is damaged: '{}' is not a list of hashes", file.path().string(), name);
    record.add(use, {rows.data<Index>().begin(), rows.data<Index>().end()});
  }
  if (const Tensor stored_parts = stored.tensors["parts"]; stored_parts.defined()) {
    if (stored_parts.dtype() != DType::i64 || stored_parts.numel() % 2 != 0)
      throw Error("{} is damaged: 'parts' is not a list of pairs of hashes", file.path().string());
    const auto hashes = stored_parts.data<Index>();
    std::vector<datasets::detail::RowParts::Part> parts;
    for (std::size_t i = 0; i < hashes.size(); i += 2) parts.emplace_back(hashes[i], hashes[i + 1]);
    record.parts.add(parts);
  }
  return record;
}

}  // namespace heed::models
