// Parquet, through Arrow. Each row becomes a JSON object, since a cell may be a list or a struct.
#include <heed/core/error.h>

#include "datasets/src/formats/documents/documents.h"

#ifdef HEED_HAS_PARQUET
#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <heed/core/detail/files.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "datasets/src/io/limits.h"
#include "datasets/src/io/strings.h"
#endif

namespace heed::datasets::detail {

#ifdef HEED_HAS_PARQUET
namespace {

using ParquetCell = nlohmann::ordered_json;

// Arrow's failures become exceptions, as Parquet's own are.
template <class T>
T value_of(arrow::Result<T> result) {
  PARQUET_THROW_NOT_OK(result.status());
  return std::move(result).ValueUnsafe();
}

template <class Array>
const Array& array_as(const arrow::Array& array) {
  return static_cast<const Array&>(array);
}

void append_json(std::string& json, const arrow::Array& array, Index row);

void append_object(std::string& json, const arrow::FieldVector& fields,
                   const arrow::ArrayVector& columns, Index row) {
  json += '{';
  for (std::size_t i = 0; i < columns.size(); ++i) {
    json += fmt::format("{}{}:", i == 0 ? "" : ",", json_string(fields[i]->name()));
    append_json(json, *columns[i], row);
  }
  json += '}';
}

void append_list(std::string& json, const arrow::Array& items) {
  json += '[';
  // Past the limit, the line is refused anyway.
  for (Index i = 0; i < items.length() && std::ssize(json) <= max_record_bytes; ++i) {
    if (i > 0) json += ',';
    append_json(json, items, i);
  }
  json += ']';
}

void append_json(std::string& json, const arrow::Array& array, Index row) {
  using namespace arrow;
  const auto add = [&](std::string_view text) { json += text; };
  const auto add_real = [&](auto value) {
    add(std::isfinite(value) ? fmt::format("{}", value) : std::isnan(value) ? "null" : "\"inf\"");
  };
  // Old writers stored text as bytes. Other bytes, such as an image's, have no place in a row.
  const auto add_bytes = [&](std::string_view bytes) {
    add(is_utf8(bytes) ? json_string(bytes) : "null");
  };
  if (array.IsNull(row)) return add("null");
  switch (array.type_id()) {
    case Type::STRING: return add(json_string(array_as<StringArray>(array).GetView(row)));
    case Type::LARGE_STRING:
      return add(json_string(array_as<LargeStringArray>(array).GetView(row)));
    case Type::STRING_VIEW: return add(json_string(array_as<StringViewArray>(array).GetView(row)));
    case Type::BINARY: return add_bytes(array_as<BinaryArray>(array).GetView(row));
    case Type::LARGE_BINARY: return add_bytes(array_as<LargeBinaryArray>(array).GetView(row));
    case Type::FLOAT: return add_real(array_as<FloatArray>(array).Value(row));
    case Type::DOUBLE: return add_real(array_as<DoubleArray>(array).Value(row));
    case Type::LIST: return append_list(json, *array_as<ListArray>(array).value_slice(row));
    case Type::MAP: return append_list(json, *array_as<MapArray>(array).value_slice(row));
    case Type::LARGE_LIST:
      return append_list(json, *array_as<LargeListArray>(array).value_slice(row));
    case Type::FIXED_SIZE_LIST:
      return append_list(json, *array_as<FixedSizeListArray>(array).value_slice(row));
    case Type::STRUCT:
      return append_object(json, array.type()->fields(), array_as<StructArray>(array).fields(),
                           row);
    case Type::DICTIONARY: {
      const auto& codes = array_as<DictionaryArray>(array);
      return append_json(json, *codes.dictionary(), codes.GetValueIndex(row));
    }
    case Type::EXTENSION: return append_json(json, *array_as<ExtensionArray>(array).storage(), row);
    default: {
      const std::string text = value_of(array.GetScalar(row))->ToString();
      if (is_integer(array.type_id()) || array.type_id() == Type::BOOL) return add(text);
      return add_bytes(text);
    }
  }
}

class ParquetRows {
 public:
  ParquetRows(std::string bytes, std::string name, Index max_bytes)
      : name_(std::move(name)), max_bytes_(max_bytes), bytes_(std::move(bytes)) {}

  bool next(std::string& line) try {
    if (!batches_) open();
    while (!batch_ || row_ == batch_->num_rows()) {
      batch_ = value_of(batches_->Next());
      row_ = 0;
      if (!batch_) return false;
      PARQUET_THROW_NOT_OK(batch_->ValidateFull());
    }
    append_object(line, batch_->schema()->fields(), batch_->columns(), row_++);
    check_size(unpacked_ += std::ssize(line));
    return true;
  } catch (const parquet::ParquetException& error) {
    const std::string_view cause = error.what();
    throw Error("{}: the Parquet file is cut off or damaged ({})", name_,
                printable(cause.substr(0, std::min<std::size_t>(cause.find('\n'), 200))));
  }

 private:
  void open() {
    constexpr Index batch_rows = 256;
    parquet::ReaderProperties checked;
    checked.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties streamed;
    streamed.set_batch_size(batch_rows);
    streamed.set_pre_buffer(false);  // It would start threads.
    parquet::arrow::FileReaderBuilder builder;
    PARQUET_THROW_NOT_OK(builder.Open(
        std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes_))),
        checked));
    file_ = value_of(builder.properties(streamed)->Build());
    const auto metadata = file_->parquet_reader()->metadata();
    for (int group = 0; group < metadata->num_row_groups(); ++group)
      check_size(metadata->RowGroup(group)->total_byte_size());
    batches_ = value_of(file_->GetRecordBatchReader());
  }

  void check_size(Index bytes) const {
    if (bytes <= max_bytes_) return;
    throw Error("{}: unpacks to over {} MB, the limit for a file of its size; export it as CSV",
                name_, max_bytes_ >> 20);
  }

  std::string name_;
  Index max_bytes_;
  std::string bytes_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  Index row_ = 0;
  Index unpacked_ = 0;
};

using ParquetCells = std::vector<const ParquetCell*>;

template <class Builder, class Convert>
std::shared_ptr<arrow::Array> built(const ParquetCells& cells, const Convert& convert) {
  Builder builder;
  for (const ParquetCell* cell : cells)
    PARQUET_THROW_NOT_OK(cell->is_null() ? builder.AppendNull() : builder.Append(convert(*cell)));
  return value_of(builder.Finish());
}

// Of the type that all its cells have, or else of their texts.
std::shared_ptr<arrow::Array> column_of(const ParquetCells& cells, Index depth = 0) {
  using Cell = const ParquetCell&;
  const auto all_are = [&](const auto& test) {
    return !std::ranges::all_of(cells, &ParquetCell::is_null) &&
           std::ranges::all_of(cells, [&](auto* cell) { return cell->is_null() || test(*cell); });
  };
  const auto is_int64 = [](Cell cell) {
    return cell.is_number_integer() && (!cell.is_number_unsigned() || cell.get<Index>() >= 0);
  };
  if (all_are([](Cell cell) { return cell.is_boolean(); }))
    return built<arrow::BooleanBuilder>(cells, [](Cell cell) { return cell.get<bool>(); });
  if (all_are(is_int64))
    return built<arrow::Int64Builder>(cells, [](Cell cell) { return cell.get<Index>(); });
  if (all_are([&](Cell cell) { return cell.is_number_float() || is_int64(cell); }))
    return built<arrow::DoubleBuilder>(cells, [](Cell cell) { return cell.get<double>(); });
  if (depth == 0 && all_are([](Cell cell) { return cell.is_array(); })) {
    ParquetCells items;
    arrow::Int32Builder offsets;
    for (const ParquetCell* cell : cells) {
      PARQUET_THROW_NOT_OK(cell->is_null() ? offsets.AppendNull()
                                           : offsets.Append(static_cast<int>(items.size())));
      for (Cell item : *cell) items.push_back(&item);
    }
    PARQUET_THROW_NOT_OK(offsets.Append(static_cast<int>(items.size())));
    return value_of(
        arrow::ListArray::FromArrays(*value_of(offsets.Finish()), *column_of(items, 1)));
  }
  return built<arrow::StringBuilder>(
      cells, [](Cell cell) { return cell.is_string() ? cell.get<std::string>() : cell.dump(); });
}

}  // namespace

void require_parquet(const std::string& /*name*/) {}

Document read_parquet(std::string bytes, const std::string& name, Index max_bytes) {
  const auto rows = std::make_shared<ParquetRows>(std::move(bytes), name, max_bytes);
  const auto next = [rows](std::string& line) { return rows->next(line); };
  return {{"", {.format = "Parquet", .unit = "row", .next = next}}};
}

void write_parquet(const std::filesystem::path& path, const std::vector<std::string>& names,
                   const NextRow& next) try {
  std::vector<ParquetCell> rows;
  for (ParquetCell row; next(row);) rows.push_back(std::exchange(row, {}));
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  ParquetCells cells(rows.size());
  for (std::size_t column = 0; column < names.size(); ++column) {
    for (std::size_t row = 0; row < rows.size(); ++row) cells[row] = &rows[row].at(column);
    columns.push_back(column_of(cells));
    fields.push_back(arrow::field(names[column], columns.back()->type()));
  }
  const auto output = value_of(arrow::io::BufferOutputStream::Create());
  PARQUET_THROW_NOT_OK(parquet::arrow::WriteTable(
      *arrow::Table::Make(arrow::schema(fields), columns), arrow::default_memory_pool(), output));
  heed::detail::write_file(path, std::string_view(*value_of(output->Finish())));
} catch (const parquet::ParquetException& error) {
  throw Error("cannot write {}: {}", path.string(), printable(error.what()));
}

#else

void require_parquet(const std::string& name) {
  throw Error(
      "{}: this heed was built without Parquet; use CSV or JSON Lines, or install Apache Arrow "
      "(libparquet-dev, or pyarrow) and build heed with -DHEED_WITH_PARQUET=ON",
      name);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): with Arrow, it keeps the bytes.
Document read_parquet(std::string /*bytes*/, const std::string& name, Index /*max_bytes*/) {
  require_parquet(name);
  return {};
}

void write_parquet(const std::filesystem::path& path, const std::vector<std::string>& /*names*/,
                   const NextRow& /*next*/) {
  require_parquet(path);
}

#endif

}  // namespace heed::datasets::detail
