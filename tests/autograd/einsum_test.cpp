#include "tests/support/every_path.h"
#include "tests/support/numbers.h"

TEST_CASE("einsum agrees with the sum of its terms on random equations") {
  Generator random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const DType dtype = trial % 4 == 0 ? DType::i64 : DType::f64;
    const Ids sizes = ids(randint(trial % 10 == 0 ? 0 : 1, 4, {4}, random));
    std::vector<Ids> terms(1 + random.below(4));
    std::vector<Tensor> operands;
    std::string equation;
    for (Ids& term : terms) {
      term = ids(randint(0, 4, {random.below(4)}, random));
      Shape shape;
      equation += operands.empty() ? "" : ",";
      for (const Index label : term) {
        shape.push_back(sizes[label]);
        equation += "abcd"[label];
      }
      operands.push_back(cast(randint(-3, 4, shape, random), dtype));
    }
    Ids output;
    Shape shape;
    equation += "->";
    const auto is_used = [&](Index label) { return equation.find("abcd"[label]) != equation.npos; };
    for (const Index label : ids(randperm(4, random))) {
      if (!is_used(label) || random.below(2) == 0) continue;
      output.push_back(label);
      shape.push_back(sizes[label]);
      equation += "abcd"[label];
    }
    CAPTURE(equation, sizes);

    Values expected(shape.numel());
    for (const Ids& at : every_path(4, 3)) {
      bool is_inside = true;
      for (Index label = 0; label < 4; ++label)
        is_inside = is_inside && at[label] < (is_used(label) ? sizes[label] : 1);
      if (!is_inside) continue;
      double product = 1;
      for (std::size_t i = 0; i < terms.size(); ++i) {
        Shape position;
        for (const Index label : terms[i]) position.push_back(at[label]);
        product *= operands[i].at<double>(position);
      }
      Index place = 0;
      for (const Index label : output) place = place * sizes[label] + at[label];
      expected[place] += product;
    }
    const Tensor found = einsum(equation, operands);
    CHECK(found.dtype() == dtype);
    CHECK(difference(found, tensor(expected, shape)) == 0);
  }
}

TEST_CASE("einsum reads ellipses and implicit outputs, and multiplies the smallest pair first") {
  const Tensor x = reshape(arange(8), {2, 2, 2});
  CHECK(ids(einsum("...ii", x)) == Ids{3, 11});
  CHECK(ids(einsum("i...->i", x)) == Ids{6, 22});
  CHECK(ids(einsum("ba", x[0])) == Ids{0, 2, 1, 3});
  CHECK(ids(einsum("a...b->...ab", x[0])) == Ids{0, 1, 2, 3});
  // From left to right, this would take four terabytes.
  const Tensor wide = ones({1'000'000});
  CHECK(einsum("i,j,i,j", wide, wide, wide, wide).item<double>() == Approx(1e12));
}

TEST_CASE("einsum refuses bad equations") {
  const Tensor x = ones({2, 3});
  CHECK_ERROR(einsum("ij,jk", x, x),
              "einsum: 'j' has the sizes 3 and 2, for \"ij,jk\" on [2, 3], [2, 3]");
  CHECK_ERROR(einsum("ii", ones({1, 3})), "'i' has the sizes 1 and 3");
  CHECK_ERROR(einsum("...,...", x, ones({2})), "'...' has the sizes 3 and 2");
  CHECK_ERROR(einsum("ij,jk", x), "the equation has 2 operand(s)");
  CHECK_ERROR(einsum("", std::vector<Tensor>()), "on nothing");
  CHECK_ERROR(einsum("i", x), "\"i\" does not name the axes of [2, 3]");
  CHECK_ERROR(einsum("ijk...", x), "does not name the axes");
  CHECK_ERROR(einsum("i1", x), "'1' is not a letter");
  CHECK_ERROR(einsum("......", x), "'.' is not a letter or part of one ellipsis");
  CHECK_ERROR(einsum("ij->k", x), "no operand has 'k'");
  CHECK_ERROR(einsum("ij->ii", x), "the output repeats 'i'");
  CHECK_ERROR(einsum("ab,cd,ef,gh,ij", x, x, x, x, x), "the output has too many axes");
  CHECK_ERROR(einsum("ij,ij", x, cast(x, DType::f64)), "cannot mix f32 and f64");
}
