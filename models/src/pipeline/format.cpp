#include <fmt/ranges.h>
#include <heed/models/detail/format.h>

#include <cmath>

namespace heed::detail {

std::string grouped(Index number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(Index number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string duration(double seconds) {
  const Index whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string shortened(std::string_view text, std::size_t characters) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool starts_character = (static_cast<unsigned char>(text[i]) & 0xc0) != 0x80;
    if (starts_character && characters-- == 0) return std::string(text.substr(0, i)) + "…";
  }
  return std::string(text);
}

std::string listed(std::vector<std::string> items, std::size_t most) {
  if (items.size() <= most) return fmt::format("{}", fmt::join(items, ", "));
  const auto rest = static_cast<Index>(items.size() - most);
  items.resize(most);
  return fmt::format("{} and {} more", listed(items), grouped(rest));
}

std::string quoted_list(std::vector<std::string> labels) {
  for (std::string& label : labels) label = "'" + shortened(label) + "'";
  return listed(std::move(labels), labels_listed);
}

}  // namespace heed::detail
