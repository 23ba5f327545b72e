#include "datasets/src/formats/columns.h"

#include <algorithm>

#include "datasets/src/io/strings.h"

namespace heed::datasets::detail {
namespace {

using Names = std::vector<std::string>;

constexpr ColumnRole text_role = {
    "text",
    "`text_column`",
    {"text texts 文本",
     "review reviews reviewtext reviewbody sentence content body comment commenttext message tweet "
     "tweettext document phrase utterance sms 评论 评论内容 评价内容 内容 正文 句子 評論 內容",
     "title headline description summary abstract question query 标题 標題"}};
constexpr ColumnRole label_role = {
    "label",
    "`label_column`",
    {"label labels 标签 標籤",
     "class classes classindex category categories cat sentiment polarity target topic topics tag "
     "tags intent emotion 类别 分类 情感 情感倾向 類別 分類",
     "rating stars score 评分 評分"}};
constexpr ColumnRole value_role = {
    "number",
    "`label_column`",
    {"label labels score rating stars value target 标签 標籤 评分 評分",
     "scores ratings starrating overall grade y", "sentiment polarity class classindex price"}};

// A column's number, counted from 1.
std::optional<Index> column_number(std::string_view request) {
  const std::optional<Index> number = whole_number(trimmed(request));
  return number == 0 ? std::nullopt : number;
}

template <class Test>
std::vector<Index> columns_where(const Names& names, const Test& test) {
  constexpr std::size_t longest_name = 1000;  // Spares the work on a cell that is a whole text.
  std::vector<Index> columns;
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (names[i].size() <= longest_name && test(names[i])) columns.push_back(i);
  }
  return columns;
}

// A list has commas, but so may a name.
Names label_requests(const Names& names, const std::string& request) {
  const auto is_whole = [&](const auto& name) { return trimmed(name) == trimmed(request); };
  return std::any_of(names.begin(), names.end(), is_whole) ? Names{request}
                                                           : split_at(request, ",");
}

bool has_name_for(const Names& cells, const ColumnRole& role, std::string_view request) {
  const std::vector<Index> found = candidate_columns(cells, role, request);
  if (found.empty()) return false;
  return !column_number(request) || !candidate_columns({cells[found[0]]}, role, "").empty();
}

}  // namespace

std::vector<Index> candidate_columns(const Names& names, const ColumnRole& role,
                                     std::string_view request) {
  if (const std::optional<Index> number = column_number(request)) {
    return *number <= std::ssize(names) ? std::vector{*number - 1} : std::vector<Index>{};
  }
  if (!request.empty()) {
    const std::string key = name_key(request);
    const auto is_exact = [&](const auto& name) { return trimmed(name) == trimmed(request); };
    const auto is_alike = [&](const auto& name) { return !key.empty() && name_key(name) == key; };
    const std::vector<Index> exact = columns_where(names, is_exact);
    return exact.empty() ? columns_where(names, is_alike) : exact;
  }
  for (const std::string_view usual : role.usual) {
    const auto is_usual = [&](const auto& name) { return is_one_of(name_key(name), usual); };
    if (auto columns = columns_where(names, is_usual); !columns.empty()) return columns;
  }
  return {};
}

std::string column_problem(const Names& names, const std::vector<Index>& found,
                           const ColumnRole& role, std::string_view request) {
  Names rivals;
  for (const Index column : found) rivals.push_back(names[column]);
  std::string problem = fmt::format("no column has a usual name for the {}", role.name);
  if (!request.empty()) problem = "there is no column " + excerpt(request);
  if (!found.empty()) problem = fmt::format("the {} could be {}", role.name, excerpts(rivals));
  return fmt::format("{}; the columns are {}", problem, excerpts(names));
}

Index choose_column(const Names& names, const ColumnRole& role, std::string_view request,
                    const std::string& where) {
  const std::vector<Index> found = candidate_columns(names, role, request);
  if (found.size() == 1) return found[0];
  throw ColumnError(
      "{}: {}; choose one with {}, by name or number from 1 (without a header, give both columns "
      "as numbers)",
      where, column_problem(names, found, role, request), role.option);
}

ColumnRequest class_request(const TextReadOptions& options) {
  return {text_role, options.numeric_labels ? value_role : label_role, options.text_column,
          options.label_column};
}

Columns choose_columns(const Names& names, const TextReadOptions& options,
                       const std::string& where) {
  Columns columns{choose_column(names, text_role, options.text_column, where)};
  const Names requests = label_requests(names, options.label_column);
  if (requests.size() > 1 && options.numeric_labels)
    throw ColumnError("{}: regression takes one label column, not {}", where, excerpts(requests));
  if (requests.size() > 1 && !options.multi_label) {
    throw ColumnError("{}: several label columns ({}) need `multi_label`", where,
                      excerpts(requests));
  }
  for (const std::string& request : requests) {
    const Index column = choose_column(names, class_request(options).label_role, request, where);
    if (column == columns.text) {
      throw ColumnError(
          "{}: {} cannot be both the text and the label; the columns are {}; choose with "
          "`text_column` and `label_column`",
          where, excerpt(names[column]), excerpts(names));
    }
    columns.labels.push_back(column);
  }
  return columns;
}

int named_roles(const Names& cells, const ColumnRequest& request) {
  const std::string first_label = label_requests(cells, request.label)[0];
  return (has_name_for(cells, request.text_role, request.text) ? 1 : 0) +
         (has_name_for(cells, request.label_role, first_label) ? 1 : 0);
}

std::string column_title(const Names& names, Index column) {
  return is_blank(names[column]) ? std::to_string(column + 1) : std::string(trimmed(names[column]));
}

bool are_numbered(const TextReadOptions& options) {
  const Names requests = split_at(options.label_column, ",");
  return column_number(options.text_column) &&
         std::all_of(requests.begin(), requests.end(), column_number);
}

}  // namespace heed::datasets::detail
