#include "datasets/src/formats/columns.h"

#include <unicode/uloc.h>

#include <algorithm>

#include "datasets/src/formats/pair_columns.h"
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
     "title headline description summary abstract question query 标题 標題"},
    true};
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
constexpr ColumnRole pair_label_role = {
    "label",
    "`label_column`",
    {"label labels goldlabel 标签 標籤",
     "class category target relation entailment entailmentjudgment entailmentlabel isduplicate "
     "duplicate paraphrase match relevant relevance stance quality 类别 類別",
     "rating score similarity"}};
constexpr ColumnRole pair_value_role = {
    "number",
    "`label_column`",
    {"label labels score similarity similarityscore relatedness relatednessscore 标签 標籤 评分 "
     "評分",
     "scores relevance rating grade value target y", "isduplicate quality"}};
constexpr ColumnRole source_role = {
    "source",
    "`source`",
    {"source sources src sourcetext srctext sourcesentence input inputs inputtext",
     "prompt question query instruction original word article document", "text sentence"}};
constexpr ColumnRole target_role = {
    "target",
    "`target`",
    {"target targets tgt trg targettext tgttext targetsentence output outputs outputtext",
     "translation answer response reply completion summary pronunciation phones phonemes",
     "reference label"}};
constexpr ColumnRole recording_role = {
    "recording",
    "`source`",
    {"path audio audiopath audiofile audiofilepath wav wavpath wavfile wavfilename filepath",
     "file filename recording clip", "source src input"}};
constexpr ColumnRole transcript_role = {
    "transcript",
    "`target`",
    {"transcript transcripts transcription", "text sentence words", "target tgt output label"}};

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

std::vector<Index> columns_called(const Names& names, std::string_view request) {
  if (const std::optional<Index> number = column_number(request)) {
    return *number <= std::ssize(names) ? std::vector{*number - 1} : std::vector<Index>{};
  }
  const std::string key = name_key(request);
  const auto is_exact = [&](const auto& name) { return trimmed(name) == trimmed(request); };
  const auto is_alike = [&](const auto& name) {  // The list "q1,2" is not like the name "q12".
    return !key.empty() && name_key(name) == key &&
           std::ranges::count(name, ',') >= std::ranges::count(request, ',');
  };
  const std::vector<Index> exact = columns_where(names, is_exact);
  return exact.empty() ? columns_where(names, is_alike) : exact;
}

// A list has commas, but so may a name. Each item is the longest name that fits.
Names text_requests(const Names& names, const ColumnRole& role, std::string_view request) {
  if (!role.joins) return {std::string(request)};
  Names items;
  while (true) {
    std::string_view item = request;
    while (item.find(',') != item.npos && columns_called(names, item).empty())
      item = item.substr(0, item.rfind(','));
    items.emplace_back(item);
    if (item.size() == request.size()) return items;
    request.remove_prefix(item.size() + 1);
  }
}

// The first item that is not one column, or else the first of all.
std::string deciding_request(const Names& names, const ColumnRole& role, std::string_view request) {
  const Names items = text_requests(names, role, request);
  for (const std::string& item : items) {
    if (items.size() > 1 && columns_called(names, item).size() != 1) return item;
  }
  return items[0];
}

Names label_requests(const Names& names, const std::string& request) {
  const auto is_whole = [&](const auto& name) { return trimmed(name) == trimmed(request); };
  return std::ranges::any_of(names, is_whole) ? Names{request} : split_at(request, ",");
}

bool are_column_numbers(std::string_view request) {
  const Names items = split_at(request, ",");
  return std::all_of(items.begin(), items.end(), column_number);
}

void check_distinct(const Names& names, Index text, Index label, const ColumnRequest& request,
                    const std::string& where) {
  if (text != label) return;
  throw ColumnError(
      "{}: {} cannot be both the {} and the {}; the columns are {}; choose with {} and {}", where,
      excerpt(names[text]), request.text_role.name, request.label_role.name, excerpts(names),
      request.text_role.option, request.label_role.option);
}

bool has_name_for(const Names& cells, const ColumnRole& role, std::string_view request) {
  const std::vector<Index> found = candidate_columns(cells, role, request);
  if (found.empty()) return false;
  return !are_column_numbers(request) || !candidate_columns({cells[found[0]]}, role, "").empty();
}

}  // namespace

std::vector<Index> Columns::texts() const {
  std::vector<Index> all{text};
  for (const Index column : more_text) all.push_back(column);
  return all;
}

std::vector<Index> candidate_columns(const Names& names, const ColumnRole& role,
                                     std::string_view request) {
  if (!request.empty()) return columns_called(names, deciding_request(names, role, request));
  for (const std::string_view usual : role.usual) {
    const auto is_usual = [&](const auto& name) { return is_one_of(name_key(name), usual); };
    if (auto columns = columns_where(names, is_usual); !columns.empty()) return columns;
  }
  return {};
}

bool asks_for_any(const Names& names, const ColumnRole& role, std::string_view request) {
  return std::ranges::any_of(text_requests(names, role, request), [&](const std::string& item) {
    return !candidate_columns(names, role, item).empty();
  });
}

bool is_numbers(std::string_view request) {
  return std::ranges::all_of(split_at(request, ","), [](const std::string& item) {
    return whole_number(trimmed(item)).has_value();
  });
}

std::string column_problem(const Names& names, const std::vector<Index>& found,
                           const ColumnRole& role, std::string_view request) {
  Names rivals;
  for (const Index column : found) rivals.push_back(names[column]);
  std::string problem = fmt::format("no column has a usual name for the {}", role.name);
  if (!request.empty())
    problem = "there is no column " + excerpt(deciding_request(names, role, request));
  if (!role.joins && role.option == text_role.option && request.find(',') != request.npos)
    problem += fmt::format(" (the {} can be only one column here)", role.name);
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

Columns choose_text_columns(const Names& names, const ColumnRole& role, std::string_view request,
                            const std::string& where) {
  Columns columns{choose_column(names, role, request, where)};
  const Names items = text_requests(names, role, request);
  for (std::size_t i = 1; i < items.size(); ++i)
    columns.more_text.push_back(columns_called(names, items[i])[0]);
  return columns;
}

bool is_answer_column(std::string_view name) {
  return trimmed(name).starts_with("predicted") && name.find('_') != name.npos;
}

bool reads_pairs(const TextReadOptions& options) {
  return options.text_pairs || !options.pair_column.empty();
}

ColumnRequest class_request(const TextReadOptions& options) {
  if (reads_pairs(options)) {
    const std::string& pair = options.pair_column;
    if (options.no_labels)
      return {first_text_role, second_text_role, options.text_column, pair, pair};
    return {first_text_role, options.numeric_labels ? pair_value_role : pair_label_role,
            options.text_column, options.label_column, pair};
  }
  return {text_role, options.numeric_labels ? value_role : label_role, options.text_column,
          options.label_column};
}

Columns choose_columns(const Names& names, const TextReadOptions& options,
                       const std::string& where) {
  const ColumnRequest roles = class_request(options);
  if (options.no_labels) return choose_text_pair(names, roles, where);
  Columns columns =
      roles.pair ? Columns{-1} : choose_text_columns(names, text_role, options.text_column, where);
  const Names requests = label_requests(names, options.label_column);
  const bool are_several = requests.size() > (is_answer_column(requests.back()) ? 2 : 1);
  if (are_several && options.numeric_labels)
    throw ColumnError("{}: regression takes one label column, not {}", where, excerpts(requests));
  if (are_several && !options.multi_label) {
    throw ColumnError("{}: several label columns ({}) need `multi_label`", where,
                      excerpts(requests));
  }
  for (const std::string& request : requests) {
    // Jira gives each label of an issue a column of its own, and all of them one name.
    std::vector<Index> found = candidate_columns(names, roles.label_role, request);
    const auto is_twin = [&](Index column) { return names[column] == names[found[0]]; };
    if (!options.multi_label || found.empty() || !std::ranges::all_of(found, is_twin))
      found = {choose_column(names, roles.label_role, request, where)};
    for (const Index column : found) {
      for (const Index text : columns.texts()) check_distinct(names, text, column, roles, where);
      if (std::ranges::count(columns.labels, column) == 0) columns.labels.push_back(column);
    }
  }
  if (!roles.pair) return columns;
  columns = choose_text_pair(names, roles, where, {}, columns.labels);
  for (const Index label : columns.labels) {
    check_distinct(names, columns.text, label, roles, where);
    check_distinct(names, columns.pair, label, {second_text_role, roles.label_role}, where);
  }
  return columns;
}

int named_roles(const Names& cells, const ColumnRequest& request) {
  const std::string first_label = label_requests(cells, request.label)[0];
  // Beside a label, either text of a pair stands for both.
  const bool has_text = has_name_for(cells, request.text_role, request.text) ||
                        (request.pair && request.label_role.name != second_text_role.name &&
                         has_name_for(cells, second_text_role, *request.pair));
  return (has_text ? 1 : 0) + (has_name_for(cells, request.label_role, first_label) ? 1 : 0);
}

std::string column_title(const Names& names, Index column) {
  return is_blank(names[column]) ? std::to_string(column + 1) : std::string(trimmed(names[column]));
}

std::string column_titles(const Names& names, const std::vector<Index>& columns) {
  std::string list;
  for (const Index column : columns)
    list += (list.empty() ? "" : ",") + column_title(names, column);
  return list;
}

std::string_view text_of(const Columns& columns,
                         kernels::FunctionRef<const std::string*(Index)> cell,
                         std::string& buffer) {
  if (columns.more_text.empty()) {
    const std::string* text = cell(columns.text);
    return text == nullptr ? std::string_view() : *text;
  }
  buffer.clear();
  for (const Index column : columns.texts()) {
    if (const std::string* part = cell(column); part != nullptr && !is_blank(*part))
      buffer.append(buffer.empty() ? "" : "\n\n").append(trimmed(*part));
  }
  return buffer;
}

bool are_numbered(const TextReadOptions& options) {
  const bool has_text = !reads_pairs(options) ? are_column_numbers(options.text_column)
                                              : column_number(options.pair_column) &&
                                                    (options.text_column.empty() ||
                                                     column_number(options.text_column));
  return has_text && are_column_numbers(options.label_column);
}

ColumnRequest pair_request(const PairReadOptions& options) {
  return {options.speech ? recording_role : source_role,
          options.speech ? transcript_role : target_role, options.source, options.target};
}

bool is_language_code(std::string_view name) {
  const std::string key = name_key(name);
  // Too many longer codes are words, and "Hi." and "No!" are sentences.
  if (key.size() != 2 || name.find_first_of(".!?") != name.npos) return false;
  const char* const* code = uloc_getISOLanguages();
  while (*code != nullptr && key != *code) ++code;
  return *code != nullptr;
}

Columns choose_pair_columns(const std::vector<std::string>& names, const std::vector<Index>& in_use,
                            const ColumnRequest& request, const std::string& where) {
  // -1 where the names say nothing.
  const auto named = [&](const ColumnRole& role, const std::string& asked) -> Index {
    if (asked.empty() && candidate_columns(names, role, asked).empty()) return -1;
    return choose_column(names, role, asked, where);
  };
  Index source = named(request.text_role, request.text);
  Index target = named(request.label_role, request.label);
  // What the user asks for outranks a usual name.
  if (source == target && request.text.empty()) source = -1;
  if (source == target && request.label.empty()) target = -1;

  std::vector<Index> two = in_use;
  if (two.size() != 2) {
    std::erase_if(
        two, [&](Index at) { return !is_language_code(names[at]) || name_key(names[at]) == "id"; });
  }
  bool are_by_order = false;
  if (two.size() == 2) {
    // Beside two languages, a lone "source" says where the pair was found.
    const auto is_outside = [&](Index at) { return at != two[0] && at != two[1]; };
    if (target < 0 && request.text.empty() && is_outside(source)) source = -1;
    are_by_order = source < 0 && target < 0;
    if (source == two[1] || target == two[0]) std::swap(two[0], two[1]);
    if (source < 0 && (target < 0 || target == two[1])) source = two[0];
    if (target < 0 && source == two[0]) target = two[1];
  }
  if (source < 0) source = choose_column(names, request.text_role, request.text, where);
  if (target < 0) target = choose_column(names, request.label_role, request.label, where);
  check_distinct(names, source, target, request, where);
  return {source, {target}, are_by_order};
}

}  // namespace heed::datasets::detail
