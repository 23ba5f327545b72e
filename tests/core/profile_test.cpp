#include <chrono>
#include <thread>

#include "tests/support/numbers.h"

TEST_CASE("A profile counts each op's calls and products, on any number of threads", "[threads]") {
  const ScopedThreads three(3);
  const Tensor x = randn({300, 200}), weight = randn({100, 200}).with_grad();
  optim::Adam adam({{"weight", weight}});
  const Profile profile;
  for (int step = 0; step < 2; ++step) {
    Tape tape;
    tape.backward(sum(linear(x, weight)));
    adam.step();
  }
  std::map<std::pair<std::string, bool>, ProfileRow> rows;
  for (const ProfileRow& row : profile.rows()) rows[{row.name, row.backward}] = row;
  for (const bool backward : {false, true}) {
    CHECK(rows[{"linear", backward}].calls == 2);
    CHECK(rows[{"linear", backward}].gflop == Approx(2 * 2e-9 * 300 * 200 * 100));
    CHECK(rows[{"sum", backward}].calls == 2);
    CHECK(rows[{"sum", backward}].gflop == 0);
  }
  CHECK(rows[{"Adam", false}].calls == 2);
  CHECK(std::ranges::is_sorted(profile.rows(), std::greater(), &ProfileRow::seconds));
  CHECK_THAT(to_string(profile), mentions("GFLOP/s") && mentions("\nall "));
  CHECK_ERROR(Profile(), "only one");
}

TEST_CASE("A profile charges each op its own time, and none of the caller's") {
  const Tensor x = randn({50, 40});
  const Profile profile;
  const std::vector<std::pair<std::string, std::function<void()>>> ops{
      {"lt", [&] { lt(x, 0); }},
      {"topk", [&] { topk(x, 3); }},
      {"randn", [] { randn({9}); }},
      {"zeros", [] { zeros({9}); }},
      {"tensor", [] { tensor({1}); }},
      {"transpose", [&] { transpose(x); }},
      {"cast", [&] { cast(x, DType::i64); }},
      {"exp", [&] { exp(x); }}};
  const auto pause = std::chrono::milliseconds(2);
  for (const auto& op : ops) {
    std::this_thread::sleep_for(pause);
    op.second();
  }
  std::map<std::string, ProfileRow> rows;
  for (const ProfileRow& row : profile.rows()) rows[row.name] = row;
  for (const auto& op : ops) CHECK(rows[op.first].calls == 1);
  CHECK(rows["outside ops"].seconds >= 0.002 * static_cast<double>(ops.size()));
}
