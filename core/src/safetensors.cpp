// The file is an 8-byte little-endian length, a JSON header of that length, then the tensors'
// bytes.
#include <heed/core/detail/files.h>
#include <heed/core/safetensors.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/internal/checks.h"
#include "core/internal/element_source.h"
#include "core/internal/safetensors_file.h"

namespace heed {
namespace {

static_assert(std::endian::native == std::endian::little);

using Json = nlohmann::json;

constexpr std::uint64_t largest_header = 100'000'000;
constexpr int deepest_header = 3;
constexpr const char* metadata_key = "__metadata__";

float from_f16(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? fraction * 0x1p-24F
                                     : std::bit_cast<float>(((bits & 0x7fff) << 13) + (112 << 23));
  return (bits & 0x8000) != 0 ? -size : size;
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

template <class Stored, class T, auto convert = std::identity{}>
void widen(const char* bytes, Index count, void* out) {
  for (Index i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
    static_cast<T*>(out)[i] = static_cast<T>(+convert(stored));
  }
}

struct StoredType {
  std::string_view name;
  std::uint64_t size;
  DType dtype;
  void (*widen)(const char*, Index, void*);  // Null where the bytes are already ours.
};

// Each dtype is saved as the first row that has it.
constexpr std::array<StoredType, 12> stored_types{{
    {"F32", 4, DType::f32, nullptr},
    {"F64", 8, DType::f64, nullptr},
    {"I64", 8, DType::i64, nullptr},
    {"BOOL", 1, DType::boolean, widen<std::uint8_t, bool>},
    {"F16", 2, DType::f32, widen<std::uint16_t, float, from_f16>},
    {"BF16", 2, DType::f32, widen<std::uint16_t, float, from_bf16>},
    {"I32", 4, DType::i64, widen<std::int32_t, Index>},
    {"I16", 2, DType::i64, widen<std::int16_t, Index>},
    {"I8", 1, DType::i64, widen<std::int8_t, Index>},
    {"U32", 4, DType::i64, widen<std::uint32_t, Index>},
    {"U16", 2, DType::i64, widen<std::uint16_t, Index>},
    {"U8", 1, DType::i64, widen<std::uint8_t, Index>},
}};

struct StoredTensor {
  std::string name;
  const StoredType* type = nullptr;
  Shape shape;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Header {
  std::uint64_t data_start = 0;
  std::vector<StoredTensor> tensors;
  Metadata metadata;
};

// A JSON parser keeps the last of two equal keys; here they would hide a tensor.
Json parse_without_duplicates(const std::string& text) {
  std::vector<std::set<std::string>> keys;
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest_header) throw Error("the header is nested too deeply");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      throw Error("the header has the duplicate key {}", parsed.dump());
    }
    return true;
  });
}

std::vector<std::uint64_t> sizes_in(const Json& entry, const std::string& name, const char* key) {
  if (!entry.contains(key) || !entry[key].is_array() ||
      !std::all_of(entry[key].begin(), entry[key].end(),
                   [](const Json& size) { return size.is_number_unsigned(); })) {
    throw Error("the {} of '{}' is not a list of sizes", key, name);
  }
  return entry[key];
}

StoredTensor describe_tensor(const std::string& name, const Json& entry) {
  const auto sizes = sizes_in(entry, name, "shape");
  const auto offsets = sizes_in(entry, name, "data_offsets");
  const std::string dtype = entry.value("dtype", "");
  const auto* type = std::find_if(stored_types.begin(), stored_types.end(),
                                  [&](const StoredType& known) { return known.name == dtype; });
  if (type == stored_types.end()) throw Error("'{}' has the unsupported dtype '{}'", name, dtype);

  const Shape shape(sizes);
  detail::check_sizes(name.c_str(), shape);
  const std::uint64_t bytes = type->size * shape.numel();
  if (offsets.size() != 2 || offsets[1] < offsets[0] || offsets[1] - offsets[0] != bytes) {
    throw Error("'{}' is {} {} and needs {} bytes, but its offsets are {}", name, dtype, shape,
                bytes, entry["data_offsets"].dump());
  }
  return {name, type, shape, offsets[0], offsets[1]};
}

void check_tiling(std::vector<StoredTensor>& tensors, std::uint64_t data_bytes) {
  std::sort(tensors.begin(), tensors.end(), [](const StoredTensor& a, const StoredTensor& b) {
    return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
  });
  std::uint64_t covered = 0;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.begin < covered) throw Error("'{}' overlaps another tensor", tensor.name);
    if (tensor.begin > covered) throw Error("there is a hole before '{}'", tensor.name);
    covered = tensor.end;
  }
  if (covered > data_bytes)
    throw Error("it is cut off: {} bytes are missing", covered - data_bytes);
  if (covered < data_bytes) throw Error("{} bytes follow the last tensor", data_bytes - covered);
}

Header parse_header(const detail::InputFile& file) {
  std::uint64_t length = 0;
  if (file.size() < sizeof length) throw Error("it has only {} bytes", file.size());
  file.read(0, &length, sizeof length);
  if (length > largest_header) throw Error("its header would be {} bytes, over 100 MB", length);
  if (length > file.size() - sizeof length) throw Error("it is cut off inside the header");
  std::string text(length, '\0');
  file.read(sizeof length, text.data(), length);

  const Json json = parse_without_duplicates(text);
  if (!json.is_object()) throw Error("the header is not a JSON object");
  Header header{sizeof length + length, {}, {}};
  for (const auto& item : json.items()) {
    if (item.key() != metadata_key) {
      header.tensors.push_back(describe_tensor(item.key(), item.value()));
    } else if (!item.value().is_null()) {
      header.metadata = item.value().get<Metadata>();
    }
  }
  check_tiling(header.tensors, file.size() - header.data_start);
  return header;
}

Header read_header(const detail::InputFile& file) {
  const std::filesystem::path& path = file.path();
  try {
    return parse_header(file);
  } catch (const Json::exception& error) {
    throw Error("{} is not a valid safetensors file: bad header: {}", path.string(),
                detail::without_error_code(error.what()));
  } catch (const Error& error) {
    throw Error("{} is not a valid safetensors file: {}", path.string(), error.what());
  }
}

const StoredType& byte_type() { return *std::ranges::find(stored_types, "I8", &StoredType::name); }

const StoredType& type_to_store(const Tensor& tensor, const SafetensorsOptions& options) {
  if (options.narrow_integers && tensor.dtype() == DType::i64) {
    const Tensor values = detail::dense(tensor);
    if (std::ranges::all_of(values.data<Index>(), std::in_range<std::int8_t, Index>))
      return byte_type();
  }
  const auto found = std::ranges::find(stored_types, tensor.dtype(), &StoredType::dtype);
  if (found == stored_types.end()) throw Error("save_safetensors: cannot store {}", tensor.dtype());
  return *found;
}

struct TensorToStore {
  std::string name;
  Shape shape;
  StoredType type;
  Tensor tensor;
  const std::int8_t* bytes = nullptr;  // In place of the tensor.

  Index size() const { return shape.numel() * static_cast<Index>(type.size); }
  std::uint64_t alignment() const { return bytes != nullptr && size() % 64 == 0 ? 64 : type.size; }
};

// The widest alignment first, so that each tensor has its own for readers that map the file.
std::vector<TensorToStore> in_stored_order(const NamedTensors& tensors,
                                           const detail::NamedBytes& bytes,
                                           const SafetensorsOptions& options) {
  std::vector<TensorToStore> all;
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.defined()) throw Error("save_safetensors: '{}' is undefined", name);
    all.push_back({name, tensor.shape(), type_to_store(tensor, options), tensor});
  }
  for (const auto& [name, raw] : bytes)
    all.push_back({name, raw.shape, byte_type(), {}, raw.bytes.get()});
  if (tensors.contains(metadata_key) || bytes.contains(metadata_key))
    throw Error("save_safetensors: the name '{}' is reserved", metadata_key);
  std::ranges::stable_sort(all, std::greater(), &TensorToStore::alignment);
  return all;
}

std::string header_text(const std::vector<TensorToStore>& tensors, const Metadata& metadata) {
  Json header = Json::object();
  if (!metadata.empty()) header[metadata_key] = metadata;
  Index offset = 0;
  for (const TensorToStore& one : tensors) {
    header[one.name] = {{"dtype", one.type.name},
                        {"shape", std::vector(one.shape.begin(), one.shape.end())},
                        {"data_offsets", {offset, offset + one.size()}}};
    offset += one.size();
  }
  try {
    std::string text = header.dump();
    const std::size_t alignment = tensors.empty() ? 8 : std::max(tensors[0].alignment(), 8UL);
    text.append(-(text.size() + 8) % alignment, ' ');
    return text;
  } catch (const Json::type_error&) {
    throw Error("save_safetensors: a name or a metadata value is not valid UTF-8");
  }
}

void read_stored(const detail::InputFile& file, const StoredType& type, std::uint64_t offset,
                 Index count, void* to) {
  if (type.widen == nullptr) return file.read(offset, to, count * type.size);
  const kernels::Scratch<char> narrow(count * static_cast<Index>(type.size));
  file.read(offset, narrow.data(), count * type.size);
  type.widen(narrow.data(), count, to);
}

Tensor read_tensor(const detail::InputFile& file, const Header& header,
                   const StoredTensor& stored) {
  Tensor tensor = detail::empty(stored.shape, stored.type->dtype);
  read_stored(file, *stored.type, header.data_start + stored.begin, tensor.numel(),
              detail::elements<char>(tensor));
  return tensor;
}

struct FloatsInFile final : detail::ElementSource {
  void read(Index first, Index count, float* to) const override {
    read_stored(*file, *type, start + first * type->size, count, to);
  }

  std::shared_ptr<const detail::InputFile> file;
  const StoredType* type = nullptr;
  std::uint64_t start = 0;
};

}  // namespace

void detail::write_safetensors(const std::filesystem::path& path, const SafetensorsFile& contents,
                               const NamedBytes& bytes, const SafetensorsOptions& options) {
  const std::vector<TensorToStore> ordered = in_stored_order(contents.tensors, bytes, options);
  const std::string header = header_text(ordered, contents.metadata);
  const std::uint64_t length = header.size();
  AtomicFile file(path);
  file.write({reinterpret_cast<const char*>(&length), sizeof length});
  file.write(header);
  for (const TensorToStore& one : ordered) {
    const auto size = static_cast<std::size_t>(one.size());
    if (one.bytes != nullptr) {
      file.write({reinterpret_cast<const char*>(one.bytes), size});
    } else if (const Tensor values = dense(one.tensor); one.type.name == "I8") {
      file.write(std::string(values.data<Index>().begin(), values.data<Index>().end()));
    } else {
      file.write({elements<char>(values), size});
    }
  }
  file.commit();
}

void save_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                      const Metadata& metadata, const SafetensorsOptions& options) {
  detail::write_safetensors(path, {tensors, metadata}, {}, options);
}

detail::SafetensorsFile detail::read_safetensors(const InputFile& file) {
  Header header = read_header(file);
  NamedTensors tensors;
  for (const StoredTensor& stored : header.tensors)
    tensors[stored.name] = read_tensor(file, header, stored);
  return {std::move(tensors), std::move(header.metadata)};
}

detail::SafetensorsFile detail::open_safetensors(const InputFile& file, NamedBytes& mapped) {
  Header header = read_header(file);
  const std::shared_ptr<const InputFile> kept = file.shared();
  std::shared_ptr<const std::int8_t> bytes;
  NamedTensors tensors;
  for (const StoredTensor& stored : header.tensors) {
    const std::uint64_t start = header.data_start + stored.begin;
    if (stored.type == &byte_type()) {
      if (!bytes) bytes = kept->mapped();
      mapped[stored.name] = {stored.shape, {bytes, bytes.get() + start}, kept};
    } else if (stored.type->dtype == DType::f32) {
      const auto source = std::make_shared<FloatsInFile>();
      std::tie(source->file, source->type, source->start) = std::tie(kept, stored.type, start);
      tensors[stored.name] = deferred(stored.shape, source);
    } else {
      tensors[stored.name] = read_tensor(*kept, header, stored);
    }
  }
  return {std::move(tensors), std::move(header.metadata)};
}

NamedTensors load_safetensors(const std::filesystem::path& path) {
  return detail::read_safetensors(detail::InputFile(path)).tensors;
}

Metadata load_safetensors_metadata(const std::filesystem::path& path) {
  return read_header(detail::InputFile(path)).metadata;
}

}  // namespace heed
