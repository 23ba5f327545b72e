#include <heed/datasets/line_reader.h>
#include <unistd.h>

#include "tests/datasets/archives.h"
#include "tests/support/catch.h"

namespace heed::datasets {
namespace {

using Lines = std::vector<std::string>;

Lines all_lines(const std::string& bytes, const std::string& encoding = {}) {
  const testing::ScratchFolder scratch;
  LineReader reader(scratch.write("lines", bytes), {encoding});
  Lines all;
  for (Lines some = reader.next(); !some.empty(); some = reader.next()) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

TEST_CASE("lines end at LF, CRLF and CR alone") {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"", {}},
      {"\ufeff", {}},
      {"\n", {""}},
      {"\ufeffa\r\n\r b\n\nc", {"a", "", " b", "", "c"}},
      {"a\u0085b\u2028c\u2029d\n", {"a\u0085b\u2028c\u2029d"}},
      {"+/v8 is no mark", {"+/v8 is no mark"}},
      {std::string("a\0b\n", 4), {std::string("a\0b", 3)}},
      {std::string("\xfe\xff\0a\0\n\x59\x7d", 8), {"a", "好"}},
      {testing::gzipped("a\nb\n"), {"a", "b"}},
  };
  for (const auto& [bytes, lines] : cases) CHECK(all_lines(bytes) == lines);
  CHECK(all_lines("caf\xe9", "cp1252") == Lines{"café"});
}

TEST_CASE("lines come as they arrive, and the good ones before an error") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  LineReader reader(fmt::format("/dev/fd/{}", ends[0]));
  const auto after = [&](std::string_view bytes) {
    REQUIRE(write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes));
    return reader.next();
  };
  CHECK(after("\r") == Lines{""});
  CHECK(after("\na\nb\n\xe5\xa5") == Lines{"a", "b"});
  CHECK(after("\xbd\nc\n\xe9\nd\n") == Lines{"好", "c"});
  CHECK_THROWS_WITH(reader.next(), mentions("line 6: not UTF-8") && mentions("`encoding`"));
  close(ends[0]);
  close(ends[1]);
}

TEST_CASE("a line reader names its source and gives a bounded number of lines") {
  const testing::ScratchFolder scratch;
  CHECK(LineReader(scratch.write("long", std::string(1 << 20, '\n'))).next().size() < 1 << 17);
  CHECK(LineReader("-").name() == "standard input");
  CHECK_THROWS_WITH(LineReader(scratch / "absent"), mentions("absent: cannot read: No such file"));
}

}  // namespace
}  // namespace heed::datasets
