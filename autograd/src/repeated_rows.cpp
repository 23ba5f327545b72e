#include "autograd/internal/repeated_rows.h"

#include "core/internal/tensor_access.h"

namespace heed::detail {
namespace {

Storage::Key repeats_key(const Tensor& x) {
  return {Storage::repeated_rows, x.numel(), x.size(-1)};
}

}  // namespace

void set_repeated_rows(const Tensor& whole, Tensor distinct, std::vector<Index> index) {
  storage(whole).find_or_make(repeats_key(whole), [&] {
    return std::make_shared<RepeatedRows>(
        RepeatedRows{std::move(distinct), std::move(index), TensorAccess::slot(whole)});
  });
}

std::shared_ptr<const RepeatedRows> find_repeated_rows(const Tensor& x) {
  if (!x.is_contiguous()) return nullptr;
  auto note = std::static_pointer_cast<const RepeatedRows>(storage(x).find(repeats_key(x)));
  return note && note->whole == TensorAccess::slot(x) ? note : nullptr;
}

}  // namespace heed::detail
