#if __has_include(<dlpack/dlpack.h>)
#include <heed/core/dlpack.h>

#include "tests/support/numbers.h"

#ifndef DLPACK_MAJOR_VERSION  // Debian 12's header is older than this part of the standard.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

TEMPLATE_TEST_CASE("DLPack carries every dtype and layout both ways", "", DLManagedTensor,
                   DLManagedTensorVersioned) {
  const DType dtype = GENERATE(DType::f32, DType::f64, DType::i64, DType::boolean);
  Tensor whole = cast(randint(0, 2, {3, 4}), dtype);
  for (const Tensor& x :
       {whole, transpose(whole), whole[1][2], slice(whole, 0, 0, 0), expand(whole[2], {2, 4})}) {
    const Tensor back = from_dlpack(to_dlpack<TestType>(x));
    CHECK((back.dtype() == dtype && back.shape() == x.shape() && !is_read_only(back)));
    whole.assign(cast(randint(0, 2, {3, 4}), dtype));
    CHECK(values(back) == values(x));
  }
}

TEST_CASE("An export describes its elements, and keeps them alive") {
  DLManagedTensor* managed = to_dlpack(transpose(tensor<float>({{1, 2, 3}, {4, 5, 6}})));
  const DLTensor& array = managed->dl_tensor;
  CHECK((array.device.device_type == kDLCPU && array.dtype.code == kDLFloat &&
         array.dtype.bits == 32));
  CHECK(Ids(array.shape, array.shape + array.ndim) == Ids{3, 2});
  CHECK(Ids(array.strides, array.strides + array.ndim) == Ids{1, 3});
  CHECK(static_cast<float*>(array.data)[4] == 5);
  managed->deleter(managed);
  CHECK_ERROR((void)to_dlpack(ones({2}).with_grad()), "detach() it first");
  CHECK_ERROR((void)to_dlpack(Tensor()), "undefined");
}

TEST_CASE("A consumer's writes reach packed weights and the tape's checks") {
  const Tensor w = ones({2, 3}), x = ones({1, 3}).with_grad();
  Tape tape;
  const Tensor before = sum(linear(x, w));
  DLManagedTensor* managed = to_dlpack(w);
  CHECK(values(tape.gradients(before, {x})[0]) == Values{2, 2, 2});
  const Tensor during = sum(linear(x, w));
  static_cast<float*>(managed->dl_tensor.data)[0] = 5;
  CHECK(values(linear(x, w)) == Values{7, 3});
  managed->deleter(managed);
  const Tensor after = sum(linear(x, w));
  CHECK_ERROR(tape.gradients(before, {x}), "changed after the forward pass");
  CHECK_ERROR(tape.gradients(during, {x}), "changed after the forward pass");
  CHECK(values(tape.gradients(after, {x})[0]) == Values{6, 2, 2});
}

TEST_CASE("Only versioned DLPack carries a read-only tensor") {
  const float constant = 3;
  const Tensor x = from_blob(&constant, {1});
  CHECK_ERROR((void)to_dlpack(x), "DLManagedTensorVersioned");
  CHECK(is_read_only(from_dlpack(to_dlpack<DLManagedTensorVersioned>(x))));
  auto* managed = to_dlpack<DLManagedTensorVersioned>(ones({1}), {.read_only = true});
  CHECK((managed->flags == 1 && managed->version.major == 1));
  managed->version.major = 2;
  CHECK_ERROR(from_dlpack(managed), "reads DLPack 1, not 2");
  managed->deleter(managed);
}

TEST_CASE("An import calls its deleter once, and a refused one never") {
  std::array<float, 4> buffer{1, 2, 3, 4};
  Index size = 3;
  int deletions = 0;
  const DLManagedTensor good{
      {buffer.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size, nullptr, 4},
      &deletions,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  const auto refusal = [&](const auto& spoil) {
    DLManagedTensor managed = good;
    spoil(managed.dl_tensor);
    return error_of([&] { from_dlpack(&managed); });
  };
  CHECK_THAT(refusal([](DLTensor& x) { x.device.device_type = kDLCUDA; }),
             mentions("device type 2"));
  CHECK_THAT(refusal([](DLTensor& x) { x.dtype.bits = 16; }), mentions("16 bits"));
  CHECK_THAT(refusal([](DLTensor& x) { x.dtype.lanes = 4; }), mentions("4 lanes"));
  CHECK_THAT(refusal([](DLTensor& x) { x.ndim = 9; }), mentions("axes, not 9"));
  CHECK_THAT(refusal([](DLTensor& x) { x.shape = nullptr; }), mentions("shape is null"));
  CHECK_THAT(refusal([](DLTensor& x) { x.data = nullptr; }), mentions("is null"));
  CHECK_THAT(refusal([](DLTensor& x) { x.byte_offset = 3; }), mentions("off by 3"));
  CHECK_ERROR(from_dlpack(static_cast<DLManagedTensor*>(nullptr)), "null");
  CHECK(deletions == 0);
  DLManagedTensor managed = good;
  CHECK(values(from_dlpack(&managed)) == Values{2, 3, 4});
  CHECK(deletions == 1);
}
#endif
