#include "tests/support/numbers.h"

namespace {

// A table model of 3 tokens, of which 1 ends. Its state is the whole output so far, as a number.
struct TableModel {
  explicit TableModel(std::uint64_t seed) {
    Generator random(seed);
    table = log_softmax(2 * randn({1000, 3}, DType::f64, random), 1);
  }

  Tensor operator()(const Tensor& previous, nn::DecoderState& state) const {
    Tensor& path = state.tensors["path"];
    path = state.step == 0 ? tensor(state.sources) + 1 : 3 * path + previous;
    return embedding(path, table);
  }

  // Every output of at most `left` more tokens, for the source whose path is `path`.
  void enumerate(std::vector<models::Hypothesis>& all, const models::Hypothesis& so_far, Index path,
                 Index left) const {
    for (const Index token : {0, 1, 2}) {
      models::Hypothesis next = so_far;
      next.log_probability += table.at<double>({path, token});
      next.score = next.log_probability / std::pow((5. + 5 - static_cast<double>(left)) / 6, 1.5);
      if (token != 1) next.tokens.push_back(token);
      token == 1 || left == 1 ? all.push_back(next)
                              : enumerate(all, next, 3 * path + token, left - 1);
    }
  }

  Tensor table;
};

}  // namespace

TEST_CASE("A beam of 81 equals an exhaustive search, and a beam of 1 a greedy one") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const TableModel model(seed);
    const auto wide = models::search(model, nn::DecoderState(2),
                                     {.max_output_length = 4, .beam = 81, .length_penalty = 1.5});
    const auto narrow = models::search(model, nn::DecoderState(2), {.max_output_length = 4});
    for (const Index source : {0, 1}) {
      std::vector<models::Hypothesis> all;
      model.enumerate(all, {}, source + 1, 4);
      std::ranges::sort(all, std::greater(), &models::Hypothesis::score);
      REQUIRE(wide[source].size() == all.size());
      for (std::size_t i = 0; i < all.size(); ++i) {
        CHECK(wide[source][i].tokens == all[i].tokens);
        CHECK(wide[source][i].score == Approx(all[i].score));
        CHECK(wide[source][i].ended == (all[i].tokens.size() < 4));
      }
      Ids greedy;
      for (Index path = source + 1; greedy.size() < 4; path = 3 * path + greedy.back()) {
        const auto token = argmax(model.table[path]).item<Index>();
        if (token == 1) break;
        greedy.push_back(token);
      }
      CHECK(narrow[source].size() == 1);
      CHECK(narrow[source][0].tokens == greedy);
    }
  }
}

TEST_CASE("Sampling follows the temperature, top-k, the prefix and the seed") {
  const auto fixed = [](const Tensor& previous, nn::DecoderState&) {
    return expand(log(tensor<float>({0.6, 0.1, 0.3})), {previous.numel(), 3});
  };
  const auto share_of_zeros = [&](double temperature, Index top_k) {
    const auto drawn = models::search(fixed, nn::DecoderState(1),
                                      {.max_output_length = 2,
                                       .beam = 3000,
                                       .temperature = temperature,
                                       .top_k = top_k,
                                       .prefix = {2}})[0];
    return static_cast<double>(std::ranges::count(drawn, Ids{2, 0}, &models::Hypothesis::tokens)) /
           3000;
  };
  CHECK(share_of_zeros(1, 0) == Approx(0.6).margin(0.03));
  CHECK(share_of_zeros(0.5, 0) == Approx(0.36 / 0.46).margin(0.03));
  CHECK(share_of_zeros(1, 2) == Approx(2. / 3).margin(0.03));
  CHECK(share_of_zeros(1, 1) == 1);
  CHECK(share_of_zeros(1e-300, 0) == 1);

  const auto draw = [&](Index batch, std::uint64_t seed, Index first) {
    return models::search(fixed, nn::DecoderState(batch),
                          {.max_output_length = 40,
                           .temperature = 1,
                           .seed = seed,
                           .first_source = first,
                           .banned = {1}})
        .back()[0];
  };
  CHECK(draw(3, 5, 0).tokens == draw(1, 5, 2).tokens);
  CHECK(draw(1, 5, 0).tokens != draw(1, 5, 2).tokens);
  CHECK(draw(1, 5, 0).tokens != draw(1, 6, 0).tokens);
  CHECK(draw(1, 0, 0).tokens.size() == 40);
  CHECK_FALSE(draw(1, 0, 0).ended);
}

TEST_CASE("A search that cannot work says why") {
  const auto constant = [](double value) {
    return [=](const Tensor& previous, nn::DecoderState&) {
      return full({previous.numel(), 2}, value);
    };
  };
  CHECK(models::search(constant(0), nn::DecoderState(0)).empty());
  CHECK_ERROR(models::search(constant(not_a_number), nn::DecoderState(1)), "not finite");
  CHECK_ERROR(models::search(constant(0), nn::DecoderState(1), {.banned = {0, 1}}),
              "every token is banned");
  CHECK_ERROR(models::search(constant(0), nn::DecoderState(1), {.prefix = {2}}),
              "token id 2 is outside a vocabulary of 2");
  CHECK_ERROR(models::search(constant(0), nn::DecoderState(1), {.beam = 0}),
              "the beam must be at least 1");
}
