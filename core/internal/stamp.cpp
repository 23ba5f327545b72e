#include "core/internal/stamp.h"

#include <bit>
#include <cstring>

namespace heed::detail {
namespace {

// One to one in each argument, so a change to a single word always shows.
std::uint64_t with_word_hashed(std::uint64_t hash, std::uint64_t word) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio.
  return std::rotl((hash ^ word) * odd, 29) * odd;
}

}  // namespace

// Eight independent chains keep the multiplier busy.
std::uint64_t hash_bytes(const std::byte* bytes, std::size_t count) {
  std::array<std::uint64_t, 8> chains{1, 2, 3, 4, 5, 6, 7, 8};
  const auto add = [&](const std::byte* block, std::size_t size) {
    std::array<std::uint64_t, 8> words{};
    std::memcpy(words.data(), block, size);
    for (std::size_t i = 0; i < words.size(); ++i)
      chains[i] = with_word_hashed(chains[i], words[i]);
  };
  std::size_t done = 0;
  for (; done + sizeof chains <= count; done += sizeof chains) add(bytes + done, sizeof chains);
  if (done < count) add(bytes + done, count - done);
  std::uint64_t hash = count;
  for (const std::uint64_t chain : chains) hash = with_word_hashed(hash, chain);
  return hash;
}

std::uint64_t hash_elements(const Tensor& x) {
  const Tensor values = dense(x);
  return hash_bytes(TensorAccess::first(values), x.numel() * element_size(x.dtype()));
}

void Storage::add_outside_writer() {
  materialize();
  if (stamped_ && !exposed_) hash_before_exposure_ = hash_bytes(data_, bytes_);
  exposed_ = true;
  ++outside_writers_;
  ++loans_;
}

bool Stamp::has_same_hash(const Tensor& x) const {
  if (hash_) return hash_elements(x) == *hash_;
  const Storage& memory = storage(x);  // It was exposed after this stamp.
  return hash_bytes(memory.data_, memory.bytes_) == memory.hash_before_exposure_;
}

}  // namespace heed::detail
