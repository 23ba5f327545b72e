#include <heed/core/detail/files.h>

#include "tests/support/numbers.h"

namespace {

std::string safetensors_bytes(const std::string& header, const std::string& data,
                              std::uint64_t length = 0) {
  if (length == 0) length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
}

std::string stored_entry(const char* name, const char* dtype, const char* shape, int begin,
                         int end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", name, dtype,
                     shape, begin, end);
}

}  // namespace

TEST_CASE("safetensors keeps every dtype, views and metadata") {
  const ScratchFolder folder;
  const NamedTensors saved{{"transposed", transpose(tensor<float>({{1, 2, 3}, {4, 5, 6}}))},
                           {"flags", tensor<bool>({true, false, true})},
                           {"ids", arange(3)},
                           {"scalar", tensor(0.1)},
                           {"none", zeros({0, 4})}};
  save_safetensors(folder / "x", saved, {{"key", "välue"}});
  const NamedTensors loaded = load_safetensors(folder / "x");
  CHECK(values(loaded.at("transposed")) == Values{1, 4, 2, 5, 3, 6});
  check_agree(tensors_of(loaded), tensors_of(saved), 0);
  for (const auto& [name, x] : saved) CHECK(loaded.at(name).dtype() == x.dtype());
  CHECK(load_safetensors_metadata(folder / "x") == Metadata{{"key", "välue"}});

  CHECK_ERROR(save_safetensors(folder / "x", {{"a", Tensor()}}), "'a' is undefined");
  CHECK_ERROR(save_safetensors(folder / "missing/x", saved), "missing/x: No such file");
  CHECK(load_safetensors(folder / "x").size() == saved.size());

  const std::string whole = detail::read_file(folder / "x");
  for (std::size_t size = 0; size < whole.size(); size += 7) {
    CHECK_ERROR(load_safetensors(folder.write("cut", whole.substr(0, size))),
                "cut is not a valid safetensors file");
  }
}

TEST_CASE("safetensors reads half floats, unaligned, after leading spaces") {
  const ScratchFolder folder;
  const std::string header = "   {" + stored_entry("half", "F16", "[4]", 1, 9) + "," +
                             stored_entry("byte", "I8", "[]", 0, 1) + "," +
                             stored_entry("brain", "BF16", "[1]", 9, 11) + "," +
                             stored_entry("full", "F32", "[1]", 11, 15) + "}";
  const std::string data(
      "\xfe"
      "\x00\x3c"
      "\x00\xc1"
      "\x01\x00"
      "\x00\x7c"
      "\x40\x40"
      "\x00\x00\x00\x3f",
      15);
  const NamedTensors loaded = load_safetensors(folder.write("x", safetensors_bytes(header, data)));
  CHECK(values(loaded.at("half")) == Values{1, -2.5, 0x1p-24, inf});
  CHECK(values(loaded.at("brain")) == Values{3});
  CHECK(values(loaded.at("full")) == Values{0.5});
  CHECK(loaded.at("byte").item<int>() == -2);
}

TEST_CASE("A malformed safetensors file is refused, with the cause") {
  const ScratchFolder folder;
  const auto load = [&](const std::string& entries, std::size_t data_bytes,
                        std::uint64_t length = 0) {
    load_safetensors(folder.write(
        "x", safetensors_bytes("{" + entries + "}", std::string(data_bytes, '\0'), length)));
  };
  const std::string a = stored_entry("a", "F32", "[1]", 0, 4);
  CHECK_ERROR(load(a + "," + a, 4), "duplicate key \"a\"");
  CHECK_ERROR(load(a + "," + stored_entry("b", "F32", "[1]", 8, 12), 12), "a hole before 'b'");
  CHECK_ERROR(load(a + "," + stored_entry("b", "F32", "[1]", 2, 6), 6), "'b' overlaps");
  CHECK_ERROR(load(stored_entry("a", "F32", "[4294967296,4294967296]", 0, 0), 0), "is too large");
  CHECK_ERROR(load(a, 4, 100'000'001), "over 100 MB");
  CHECK_ERROR(load(a, 5), "1 bytes follow the last tensor");
  CHECK_ERROR(load(stored_entry("a", "F32", "[2]", 0, 4), 4), "needs 8 bytes");
  CHECK_ERROR(load(stored_entry("a", "F32", "[-1]", 0, 4), 4), "not a list of sizes");
  CHECK_ERROR(load(stored_entry("a", "C64", "[1]", 0, 8), 8), "unsupported dtype 'C64'");
  CHECK_ERROR(load("\"a\":" + std::string(100'000, '['), 0), "nested too deeply");
  CHECK_ERROR(load("\"a\":", 0), "bad header");
}

TEST_CASE("Saving follows a link, keeps permissions and replaces only files") {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  fs::permissions(folder.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");
  save_safetensors(folder / "link", {{"x", ones({1})}});
  CHECK(is_symlink(folder / "link"));
  CHECK(load_safetensors(folder / "real").contains("x"));
  CHECK(status(folder / "real").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK_ERROR(save_safetensors(folder.path(), {}), "not a regular file");
}

TEST_CASE("safetensors aligns every tensor that it writes, and reads unsigned integers") {
  const ScratchFolder folder;
  save_safetensors(
      folder / "mixed",
      {{"a", ones({3}, DType::boolean)}, {"b", ones({1})}, {"c", ones({1}, DType::i64)}});
  CHECK_THAT(detail::read_file(folder / "mixed"),
             mentions("[0,8]") && mentions("[8,12]") && mentions("[12,15]"));
  const std::string header =
      "{" + stored_entry("a", "U32", "[]", 0, 4) + "," + stored_entry("b", "U16", "[]", 4, 6) + "}";
  const NamedTensors read =
      load_safetensors(folder.write("unsigned", safetensors_bytes(header, std::string(6, '\xff'))));
  CHECK(read.at("a").item<Index>() == 4'294'967'295);
  CHECK(read.at("b").item<Index>() == 65'535);
}
