// A program written against release 1.0's tensors, ops, layers and optimisers. It must go on
// compiling and passing, for as long as it does only what that release's docs show.
#include <heed/heed.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

using namespace heed;
using Ids = std::vector<Index>;

namespace {

int failures = 0;

void expect(bool holds, int line) {
  if (!holds) fmt::print("line {} does not hold\n", line);
  failures += holds ? 0 : 1;
}
#define EXPECT(...) expect((__VA_ARGS__), __LINE__)

bool is(const Tensor& x, const std::vector<double>& expected) {
  return std::ranges::equal(x.to_vector<double>(), expected,
                            [](double a, double b) { return std::abs(a - b) < 1e-4; });
}

void tensors() {
  Tensor x = tensor<float>({{1, 2}, {3, 4}});
  EXPECT(x.defined() && x.is_contiguous() && x.dtype() == DType::f32 && x.rank() == 2 &&
         x.size(-1) == 2);
  EXPECT(x.at<int>({1, 0}) == 3 && x[0][1].item<double>() == 2 && x.data<float>().size() == 4 &&
         x.numel() == 4);
  x.write<float>([](std::span<float> values) { values[0] = 0; });
  x[1].assign(full({2}, 5));
  EXPECT(is(x, {0, 2, 5, 5}) && is(zeros_like(x) + ones_like(x) * eye(2), {1, 0, 0, 1}));
  EXPECT(is(arange(3), {0, 1, 2}) && is(arange(1, 2.0, 0.5), {1, 1.5}) &&
         is(tensor(Ids{7, 8}, {2, 1}), {7, 8}));
  EXPECT(Shape{2, 3}.with(0, 4).with_inserted(0, 5).without(-1) == Shape{5, 4} &&
         Shape{2, 3}.numel() == 6);
  EXPECT(is_floating(dtype_of<double>) && element_size(DType::boolean) == 1 &&
         to_string(DType::i64) == "i64");

  Generator random = Generator(1).fork("purpose").fork(2);
  const Generator::State before = random.state();
  random.skip(1);
  EXPECT(Generator({before.key, before.counter + 1}).bits() == random.bits());
  EXPECT(random.uniform() < 1 && std::isfinite(random.normal()) && random.below(1) == 0);
  Ids order{1, 2, 3};
  random.shuffle(order);
  manual_seed(3);
  EXPECT(default_generator().state() == Generator(3).state());
  EXPECT((rand({2}) + randn({2}, DType::f32, random)).numel() == 2 && is(randint(4, 5, {1}), {4}));

  set_threads(2);
  EXPECT(threads() == 2 && !runtime_info().version.empty());
  save_safetensors("x", {{"x", x}}, {{"key", "value"}}, {.narrow_integers = true});
  EXPECT(is(load_safetensors("x").at("x"), {0, 2, 5, 5}) &&
         load_safetensors_metadata("x").at("key") == "value");
  try {
    matmul(x, ones({3}));
    EXPECT(false);
  } catch (const Error& error) {
    std::cout << x << x.shape() << error.what() << '\n';
  }
}

void ops() {
  const Tensor x = tensor<float>({{1, 2}, {3, 4}}), one = tensor<float>({1}),
               first = tensor<Index>({0});
  EXPECT(is(div(mul(sub(add(x, 1), 2), 4), 2), {0, 2, 4, 6}) &&
         is(-pow(x, 2) / 2 + 1 - x * 0, {0.5, -1, -3.5, -7}));
  EXPECT(is(minimum(maximum(x, 2), 3) - clamp(x, 2, 3), {0, 0, 0, 0}) &&
         is(masked_fill(x, x >= 2, 0), {1, 0, 0, 0}));
  EXPECT(is(where(logical_or(logical_and(gt(x, 1), lt(x, 3)), logical_not(ne(x, 4))), x, 0),
            {0, 2, 0, 4}));
  EXPECT(is(sum(eq(le(x, 2), ge(x, 2))), {1}) && is(cast(x / 2, DType::i64), {0, 1, 1, 2}));
  EXPECT(is(cat({exp(one), log(one), sqrt(one), abs(-one), sin(one), cos(one)}),
            {2.71828, 0, 1, 1, 0.84147, 0.5403}));
  EXPECT(is(stack({tanh(one), sigmoid(one), relu(one), gelu(one), silu(one), softplus(one)}),
            {0.76159, 0.73106, 1, 0.84134, 0.73106, 1.31326}));
  EXPECT(is(sum(x, 0, {.keepdim = true}) + mean(x, {0, 1}) + max(x, 1) + min(x), {9.5, 13.5}));
  EXPECT(is(var(x, 0, {.correction = 0, .keepdim = false}), {1, 1}) &&
         is(logsumexp(log_softmax(x, 1), 1), {0, 0}));
  EXPECT(is(argmax(x) + argmin(x, 0), {3, 3}) &&
         is(cumsum(softmax(0 * x, 1), 1), {0.5, 1, 0.5, 1}));
  EXPECT(is(contiguous(permute(transpose(reshape(x, {-1, 2})), {1, 0})), {1, 2, 3, 4}));
  EXPECT(is(squeeze(expand(unsqueeze(one, 0), {1, 2}), 0), {1, 1}) &&
         is(slice(x, 1, 0, to_end, 2), {1, 3}));
  EXPECT(is(select(flip(clone(x), 0), 1, 0), {3, 1}) && is(split(x, 1)[1], {3, 4}) &&
         is(unfold(pad(one, 0, 1, 1), 0, 2), {0, 1, 1, 0}));
  EXPECT(is(index_select(x, 1, first), {1, 3}) && is(gather(x[1], 0, first), {3}) &&
         is(scatter_add(x[0], 0, first, one), {2, 2}));
  EXPECT(is(one_hot(first, 2), {1, 0}) && is(embedding(first, x, 1), {1, 2}) &&
         is(multinomial(one, 2, {.replacement = true}), {0, 0}));
  const auto [values, indices] = topk(x, 1);
  EXPECT(is(values, {2, 4}) && is(indices, {1, 1}) &&
         is(linear(x, eye(2), x[0]) - matmul(x, eye(2)), {1, 2, 1, 2}));
  EXPECT(is(layer_norm(x[0], {}, {}, 1e-9), {-1, 1}) && is(dropout(detach(one), 0.5), {1}));
  EXPECT(is(cross_entropy(zeros({1, 2}), first,
                          {.class_weights = x[0],
                           .example_weights = one,
                           .label_smoothing = 0,
                           .ignore_index = -100,
                           .reduction = Reduction::sum}),
            {0.69315}));
  EXPECT(is(binary_cross_entropy_with_logits(
                0 * one, one,
                {.example_weights = one, .positive_weights = one, .reduction = Reduction::none}),
            {0.69315}));
  EXPECT(is(mse_loss(x, 0 * x, {.reduction = Reduction::mean}), {7.5}) &&
         is(huber_loss(3 * one, one, {.delta = 1, .reduction = Reduction::sum}), {1.5}));
}

void sequence_ops() {
  const Sequences x(tensor<float>({{1}, {2}, {3}}), {2, 0, 1});
  EXPECT(x.defined() && x.size() == 3 && x.max_length() == 2 && x.offsets() == Ids{0, 2, 2, 3} &&
         is(x[2], {3}));
  EXPECT(is(Sequences::from_padded(x.padded(9), x.lengths()).values(), {1, 2, 3}) &&
         sequences<Index>({{1}, {}}).size() == 2);
  EXPECT(is(sum(x) + mean(x) + max(x) + first(x) + last(flip(x)), {8.5, 0, 15}) &&
         is(weighted_sum(x, softmax(0 * x)), {1.5, 0, 3}));
  EXPECT(is(cat({x, broadcast(sum(x), x)}).values(), {1, 3, 2, 3, 3, 3}) &&
         is(pack({x[2]}).values() + index_select(x, {2}).values(), {6}));
  EXPECT(is(exp(log_softmax(x, -1)).values(), {1, 1, 1}) &&
         is(argmax(x.with_values(x.values()), -1).values(), {0, 0, 0}));
  EXPECT(is(conv1d(x, ones({1, 1, 2}), {}, {.stride = 1, .dilation = 1, .padding = Padding::causal})
                .values(),
            {1, 3, 3}));
  EXPECT(
      is((max_pool1d(x, 2, {.stride = 2, .ceil_mode = false}) + avg_pool1d(x, 2)).values(), {3.5}));
  const auto [outputs, weights] = attention(x, 0 * x, x,
                                            {.heads = 1,
                                             .causal = true,
                                             .window = 1,
                                             .dropout = 0,
                                             .scale = 1,
                                             .weights = AttentionWeights::all});
  EXPECT(is(outputs.values(), {1, 1.5, 3}) && weights.size() == 3 &&
         is(chain_log_odds(x, zeros({2, 2})).values(), {1, 2, 3}));
  const Tensor query = ones({1, 1});
  EXPECT(is(weighted_sum(x, dot_scores(query, x, {0}), {0}), {5}) &&
         is(additive_scores(-3 * query, x, {2}, query).values(), {0}));
}

void gradients() {
  const Tensor x = tensor<double>({3}).with_grad();
  const auto square = [&] {
    return custom_op(
        "square", {x}, [&] { return x * x; },
        [x](const Tensor& grad) { return std::vector{2 * x * grad}; });
  };
  const GradcheckResult checked =
      gradcheck(square, {x}, {.eps = 1e-6, .atol = 1e-7, .rtol = 1e-5, .max_elements = 1});
  EXPECT(checked.passed && checked.elements_checked == 1);
  const Profile profile;
  Tape tape({.record = true, .training = false, .check_nan = true});
  const Tensor y = square();
  EXPECT(is_recording() && !is_training() && y.requires_grad() && !y.detach().requires_grad());
  EXPECT(is(tape.gradients(y, {x}, {.allow_unused = true})[0], {6}));
  tape.backward(y);
  EXPECT(x.has_grad() && is(x.grad(), {6}));
  x.clear_grad();
  EXPECT(profile.rows().at(0).calls > 0);
}

void layers() {
  nn::Parameters parameters({.seed = 1, .dtype = DType::f32});
  const nn::Scope root = parameters.root();
  auto next = [&, count = 0]() mutable { return root / "layers" / count++; };
  for (const nn::Initializer& initializer :
       {nn::constant(1), nn::uniform(0, 1), nn::normal(0, 1), nn::xavier_uniform(1),
        nn::xavier_normal(1), nn::kaiming_uniform(), nn::kaiming_normal(), nn::orthogonal(1),
        nn::copy_of(eye(2))})
    next().parameter("w", {2, 2}, initializer);
  root.buffer("buffer", ones({1}));

  const nn::Embedding embed(root / "embed", 5, 4,
                            {.padding_index = 0, .weight_init = {}, .frozen = false});
  const Sequences x = embed(sequences<Index>({{1, 2, 3}, {4}}));
  const auto fits = [&](const Sequences& y) {
    return y.lengths() == x.lengths() && y.values().size(1) == 4;
  };
  EXPECT(nn::Linear(next().tie("weight", embed.weight()), 4, 5,
                    {.bias = true, .weight_init = {}, .bias_init = {}})
             .bias()
             .defined());
  EXPECT(fits(nn::Conv1D(next(), 4, 4, 3,
                         {.stride = 1,
                          .dilation = 2,
                          .padding = Padding::same,
                          .bias = false,
                          .weight_init = {},
                          .bias_init = {}})(x)));
  EXPECT(fits(
      nn::LayerNorm(next(), 4, {.eps = 1e-3, .bias = false})(nn::SinusoidalPositions()(x, 1))));
  EXPECT(fits(nn::LearnedPositions(next(), 9, 4, {.weight_init = {}})(x)));
  const auto [states, last_state] = nn::GRU(next(), 4, 2,
                                            {.layers = 2,
                                             .bidirectional = true,
                                             .bias = true,
                                             .dropout = 0.1,
                                             .time_major = false,
                                             .input_init = {},
                                             .hidden_init = {}})(x);
  EXPECT(fits(states) && last_state.shape() == Shape{4, 2, 2});
  const auto [hidden, cell] = nn::LSTM(next(), 4, 4)(x.padded()).state;
  const Tensor rows = nn::GRUCell(next(), 4, 4, {.bias = false})(
      nn::LSTMCell(next(), 4, 4)(last(x), {hidden[0], cell[0]}).hidden);

  const auto [summary, weights] = nn::AttentionPool(next(), 4, {.hidden = 3, .bias = false})(x);
  EXPECT(is(sum(weights), {1, 1}) && is(sum(nn::GatedAttentionPool(next(), 4)(x).weights), {1, 1}));
  EXPECT(is(sum(nn::ChainAttentionPool(next(), 4)(x).weights), {2, 2}));
  EXPECT(
      nn::hop_penalty(nn::MultiHopAttentionPool(next(), 4, 2, {.hidden = 3})(x).weights).numel() ==
      1);
  const nn::MultiheadAttention attend(next(), 4, 2,
                                      {.input_width = 4,
                                       .causal = false,
                                       .window = {},
                                       .dropout = 0,
                                       .bias = true,
                                       .project_output = true,
                                       .head_width = 3});
  const auto [keys, values] = attend.prepare(x);
  EXPECT(fits(attend(x, nn::KeysAndValues{keys, values}, AttentionWeights::received).outputs) &&
         fits(attend(x, x).outputs));
  const nn::TransformerOptions options{.feed_forward = 3,
                                       .dropout = 0.1,
                                       .activation = nn::Activation::gelu,
                                       .norm_first = true,
                                       .eps = 1e-5,
                                       .causal = false,
                                       .window = {},
                                       .final_norm = true,
                                       .inner_dropout = 0,
                                       .head_width = 0};
  const auto [encoded, each_layers] =
      nn::TransformerEncoder(next(), 4, 2, 2, options)(x, AttentionWeights::all);
  EXPECT(each_layers.size() == 2 &&
         fits(nn::TransformerEncoderLayer(next(), 4, 2, options)(x).outputs));
  EXPECT(fits(nn::TransformerDecoderLayer(next(), 4, 2, options)(x, encoded).outputs));
  const nn::TransformerDecoder decoder(next(), 4, 2, 1, options);
  nn::DecoderState state(2);
  decoder.prepare(encoded, state);
  EXPECT(decoder.step(rows, state).outputs.shape() == Shape{2, 4});
  state.select({1, 1, 1});
  EXPECT(state.size() == 3 && state.sources == Ids{1, 1, 1} && !state.wants_weights &&
         state.step == 0);

  struct Indifferent : nn::Score {
    Indifferent(const nn::Scope&, Index, Index) {}
    nn::Scored score(const nn::Queries& queries, const Sequences& memory) const override {
      return {.scores = 0 * dot_scores(queries.vectors, memory, queries.sources),
              .values = {},
              .state = queries.state};
    }
  };
  for (const nn::ScoreMaker& score :
       {nn::make_score<Indifferent>(), nn::make_score<nn::DotScore>(),
        nn::make_score<nn::ScaledDotScore>(), nn::make_score<nn::GeneralScore>(),
        nn::make_score<nn::MLPScore>(nn::MLPScoreOptions{.hidden = 3}),
        nn::make_score<nn::AdditiveScore>(nn::AdditiveScoreOptions{.hidden = 3, .coverage = false}),
        nn::make_score<nn::LocationAwareScore>(nn::LocationAwareScoreOptions{
            .hidden = 3, .coverage = false, .filters = 2, .filter_size = 3}),
        nn::make_score<nn::LocationScore>(Index{9}),
        nn::make_score<nn::GatedScore>(nn::make_score<nn::DotScore>())}) {
    const nn::DecoderAttention read(next(), 4, 4,
                                    {.score = score,
                                     .locality = nn::Locality::local_m,
                                     .window = 1,
                                     .decay = nn::AttentionDecay::temporal,
                                     .forward = false});
    nn::DecoderState fresh(2);
    read.prepare(x, fresh);
    const auto [context, shares, penalty] = read(rows, fresh);
    EXPECT(is(sum(shares), {1, 1}));
  }

  const NamedTensors before = parameters.snapshot();
  const Index trainable = parameters.count();
  EXPECT(parameters.all("embed").size() == 1 && parameters.state().contains("buffer"));
  parameters.freeze("embed");
  EXPECT(parameters.count() == trainable - 20);
  parameters.unfreeze();
  parameters.round_to_int8();
  parameters.save("weights", {.int8 = true});
  parameters.load("weights");
  parameters.load_state(before);
  EXPECT(root.find("buffer").defined() && parameters.at("embed.weight").dtype() == root.dtype() &&
         root.name().empty());
}

void training() {
  nn::Parameters parameters;
  const auto build = [](const nn::Scope& scope) {
    return scope.parameter("w", {1}, nn::constant(0));
  };
  const Tensor w = build(parameters.root());
  const NamedTensors all = parameters.all();
  std::vector<optim::Optimizer> optimizers;
  optimizers.push_back(optim::SGD(all, {.lr = 0.1,
                                        .momentum = 0.5,
                                        .nesterov = true,
                                        .weight_decay = 0,
                                        .allow_unused = false,
                                        .sparse_rows = false}));
  optimizers.push_back(optim::Adam(all, {.lr = 0.1,
                                         .beta1 = 0.9,
                                         .beta2 = 0.99,
                                         .eps = 1e-8,
                                         .weight_decay = 0,
                                         .allow_unused = true,
                                         .sparse_rows = true}));
  optimizers.push_back(optim::AdamW(
      all, {.lr = 0.1, .beta1 = 0.9, .beta2 = 0.99, .eps = 1e-8, .weight_decay = 0.1}));
  optimizers.push_back(optim::RMSprop(
      all, {.lr = 0.1, .alpha = 0.9, .eps = 1e-8, .momentum = 0, .weight_decay = 0}));
  optimizers.push_back(optim::Adadelta(all, {.lr = 1, .rho = 0.9, .eps = 1e-6, .weight_decay = 0}));
  for (optim::Optimizer& optimizer : optimizers) {
    optimizer.add_group(optimizer.parameters(), {.lr = 0.1, .weight_decay = 0});
    optimizer.set_schedule(optim::warm_up(2, optim::cosine_decay(9, 0.1)));
    const auto before = w.item<double>();
    Tape tape;
    tape.backward(-w);
    optim::sum_gradients(all);
    optimizer.scale_gradients(3);
    EXPECT(optimizer.clip_grad_norm(1) == 3 && optimizer.step() && w.item<double>() > before &&
           optimizer.steps() == 1);
    optimizer.discard();
    optimizer.scale_lr(2);
    optimizer.save("optimizer");
    optimizer.load("optimizer");
    optimizer.load_state(optimizer.snapshot());
    EXPECT(optimizer.lr() > 0 && optimizer.schedule()(1) == 1);
  }
  optim::Plateau plateau(optimizers[0], {.factor = 0.5, .patience = 0, .threshold = 0.1});
  plateau.load_state(plateau.snapshot());
  EXPECT(!plateau.step(1) && plateau.step(1));
  optim::WeightAverage average(all, {.decay = 0.9, .every = 1, .after = 0});
  average.update();
  average.load_state(average.snapshot());
  average.swap();

  optim::SGD sgd(all, {.lr = 0.5});
  const std::vector<Tensor> batches{full({1}, 4), full({1}, 4)};
  const auto loss = [&](const Tensor& y) {
    return optim::BatchResult{
        .loss = mse_loss(w, y), .count = 1, .metrics = {{"w", w.item<double>()}}, .tokens = 3};
  };
  const optim::History history =
      optim::fit(parameters, sgd, batches, batches, loss,
                 {.epochs = 3,
                  .seed = 1,
                  .clip_norm = 99,
                  .accumulate = 2,
                  .schedule = optim::linear_decay(9, 1),
                  .plateau = {},
                  .average = {},
                  .minimize = "loss",
                  .maximize = {},
                  .patience = 2,
                  .keep_best = true,
                  .max_loss = 99,
                  .evaluate =
                      [] {
                        return optim::Metrics{{"mine", 1}};
                      },
                  .on_step = [](const optim::StepReport&) {},
                  .on_epoch = [](const optim::EpochReport&) {},
                  .should_stop = [] { return false; },
                  .should_interrupt = [] { return false; },
                  .checkpoint = {.folder = "run",
                                 .resume = true,
                                 .overwrite = false,
                                 .every_seconds = 9,
                                 .identity = {{"lr", "0.5"}},
                                 .on_resume = [](Index) {},
                                 .on_save = [](const optim::History&) {}},
                  .goal = 1e-6});
  const optim::EpochReport& epoch = history.epochs.at(0);
  EXPECT(is(w, {4}) && history.epochs.size() == 1 && history.best_epoch == 1 &&
         epoch.train_tokens == 6 && epoch.validation.at("mine") == 1 &&
         history.curve.at(0).total_steps == 3);
  EXPECT(exists(std::filesystem::path("run") / optim::checkpoint_file));
  static_assert(std::derived_from<optim::Diverged, Error> &&
                std::derived_from<optim::Interrupted, Error>);

  parameters.save("w");
  EXPECT(nn::count_parameters(build) == 1 && is(nn::load_parameters("w", build).at("w"), {4}));
  optim::work_alone();
  optim::together([] {
    EXPECT(optim::this_rank() == 0 && optim::rank_count() == 1 &&
           optim::gather_from_ranks("a").at(0) == "a");
  });
  fmt::print("{}\nMPI: {}\n", nn::count_parameters(build), optim::has_mpi());
}

}  // namespace

int main() try {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("heed-frozen-{}", getpid());
  create_directory(folder);
  current_path(folder);
  for (const auto part : {tensors, ops, sequence_ops, gradients, layers, training}) part();
  remove_all(folder);
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
