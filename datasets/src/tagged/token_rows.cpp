// Files with a row for each token: CoNLL, CoNLL-U, and tables with a header.
#include "datasets/src/formats/delimited/row_parser.h"
#include "datasets/src/io/strings.h"
#include "datasets/src/tagged/tagged_list.h"

namespace heed::datasets::detail {
namespace {

using TokenCells = std::vector<std::string>;

constexpr Index token_rows_sampled = 2000;
constexpr Index most_title_rows = 10;
constexpr std::string_view conllu_columns = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC";
constexpr ColumnRole row_token_role = {
    "token", "`text_column`", {"token tokens word words form", "text char character", ""}};
constexpr ColumnRole row_tag_role = {
    "tag",
    "`label_column`",
    {"tag tags label labels ner nertag nertags ne entity bio iob", "upos", "pos postag xpos"}};
constexpr ColumnRole row_sentence_role = {
    "sentence",
    "",
    {"sentence sentenceid sentid sent sentenceidx sentenceno sentencenumber", "", ""}};
constexpr ColumnRole row_document_role = {
    "document",
    "",
    {"document documentid documentno documentnumber doc docid docno docnumber article articleid "
     "articleno articlenumber",
     "file filename fileid", ""}};

bool is_quoted_cell(std::string_view cell) {
  return cell.size() > 2 && cell.starts_with('"') && cell.ends_with('"');
}

// A quote inside the cell is doubled, or follows a backslash.
std::string unquoted_cell(std::string_view cell) {
  std::string plain;
  for (std::size_t at = 1; at + 1 < cell.size(); ++at) {
    if (at + 2 < cell.size() && (cell[at] == '"' || cell[at] == '\\') && cell[at + 1] == '"') ++at;
    plain += cell[at];
  }
  return plain;
}

// Between tabs if it has any, or else between spaces. A quote is a token, unless the line's last
// cell is in quotes too, as R's write.table puts all.
TokenCells conll_cells(std::string_view line) {
  line = trimmed(line);
  TokenCells cells = split_at(line, line.find('\t') != line.npos ? "\t" : " ");
  std::erase(cells, "");
  if (cells.size() < 2 || !is_quoted_cell(cells.back()) || line.starts_with("# ")) return cells;
  for (std::string& cell : cells) {
    if (is_quoted_cell(cell)) cell = unquoted_cell(cell);
  }
  return cells;
}

bool is_document_start(std::string_view line) { return trimmed(line).starts_with("-DOCSTART-"); }

// Beside a tag, ``` is a token.
bool is_sentence_gap(std::string_view line) {
  return is_blank(line) || is_document_start(line) ||
         (is_fence(line) && conll_cells(line).size() == 1);
}

// "#" and "#topic" are tokens too, in a row as wide as the others.
bool is_conll_comment(std::string_view line, const TokenCells& cells, Index width) {
  if (!line.starts_with('#')) return false;
  if (line.find('\t') == line.npos && line.find(" = ") != line.npos) return true;
  if (line.starts_with("# id ") || line.starts_with("# newdoc") || line.starts_with("# newpar"))
    return true;
  return std::ssize(cells) != width && (cells[0] == "#" || line.starts_with("# "));
}

class TokenRowReader {
 public:
  TokenRowReader(LineStream& lines, TaggedList& list) : lines_(lines), list_(list) {
    if (!take_header()) choose_by_content(sample());
    if (token_ == tag_) {
      throw ColumnError("{}: the column {} cannot hold both the tokens and the tags", lines.name(),
                        excerpt(column_title(names_, tag_)));
    }
    ReadReport& report = list.report();
    if (lines.converted() == nullptr)
      report.format = is_conllu_ ? "CoNLL-U" : separator_ != 0 ? "table of tokens" : "CoNLL";
    report.text_column = column_title(names_, token_);
    report.label_column = column_title(names_, tag_);
  }

  void read() {
    while (const std::string* line = lines_.peek()) {
      if (is_document_start(*line) || line->starts_with("# newdoc")) list_.begin_document();
      Row row;
      if (!is_sentence_gap(*line)) row = row_at(*line);
      if (row.filled_cells() == 0) {
        if (!sentence_) list_.end_sentence();
      } else if (is_conllu_) {
        if (!line->starts_with('#')) add_conllu_row(row.cells);
      } else if (separator_ != 0 || !is_conll_comment(*line, row.cells, width())) {
        add_row(*line, row.cells);
      }
      lines_.drop(row.lines);
    }
    if (2 * rows_with_spaces_ > rows_) refuse();  // These are texts with their labels.
  }

 private:
  Index width() const { return std::ssize(names_); }

  [[noreturn]] void refuse() const {
    throw Error(
        "{}: this is no data for tagging, which has a token and its tag on each line (CoNLL), "
        "or is a table with a header such as sentence_id,token,tag, or is JSON with tokens and "
        "tags or with a text and its spans",
        lines_.name());
  }

  Row row_at(const std::string& line) const {
    if (separator_ == 0) return {conll_cells(line)};
    if (separator_ == '\t') {  // A lone quote is a token, and no token spans lines.
      Row row =
          std::ranges::count(line, '"') % 2 == 0 ? parse_row(lines_, 0, '\t', width()) : Row();
      return row.lines == 1 && !row.cells.empty() ? row : Row{split_at(line, "\t")};
    }
    Row row = parse_row(lines_, 0, separator_);
    if (!row.fault.empty()) lines_.fail(row.fault);
    return row;
  }

  void choose_by_name() {
    token_ = choose_column(names_, row_token_role, list_.options.text_column, lines_.name());
    tag_ = choose_column(names_, row_tag_role, list_.options.label_column, lines_.name());
  }

  bool take_header() {
    constexpr std::string_view declaration = "# global.columns =";
    const std::string& first = *lines_.peek();
    if (first.starts_with(declaration)) {
      names_ = conll_cells(std::string_view(first).substr(declaration.size()));
      is_conllu_ = !names_.empty() && names_[0] == "ID";
      choose_by_name();
      return true;
    }
    if (take_header_at(0, '\t')) return true;
    for (Index ahead = 0; ahead < most_title_rows && lines_.peek(ahead) != nullptr; ++ahead) {
      if (take_header_at(ahead, ',') || take_header_at(ahead, ';')) return true;
    }
    return take_header_at(0, '\0');
  }

  bool take_header_at(Index ahead, char separator) {
    const std::string& line = *lines_.peek(ahead);
    names_ = separator == 0 ? conll_cells(line) : split_at(line, {&separator, 1});
    for (std::string& name : names_) std::erase(name, '"');
    const auto names = [&](const ColumnRole& role, const std::string& request) {
      return !candidate_columns(names_, role, whole_number(request) ? "" : request).empty();
    };
    if (width() < 2 || !names(row_token_role, list_.options.text_column) ||
        !(names(row_tag_role, list_.options.label_column) || names(row_tag_role, "")))
      return false;
    separator_ = separator;
    choose_by_name();
    const std::vector<Index> numbering = candidate_columns(names_, row_sentence_role, "");
    if (numbering.size() == 1) sentence_ = numbering[0];
    const std::vector<Index> documents = candidate_columns(names_, row_document_role, "");
    if (!documents.empty()) document_ = documents[0];
    for (; ahead > 0; --ahead, lines_.drop()) list_.skip("above the header", {lines_.number()});
    lines_.drop();
    return true;
  }

  // The first rows that have the commonest width.
  std::vector<TokenCells> sample() const {
    std::map<std::size_t, std::vector<TokenCells>> by_width;
    for (Index ahead = 0; ahead < token_rows_sampled && lines_.peek(ahead) != nullptr; ++ahead) {
      const std::string& line = *lines_.peek(ahead);
      if (is_sentence_gap(line) || line.starts_with('#')) continue;
      TokenCells cells = conll_cells(line);
      by_width[cells.size()].push_back(std::move(cells));
    }
    std::size_t rows = 0;
    std::vector<TokenCells> commonest;
    for (auto& [cells, alike] : by_width) {
      rows += alike.size();
      if (alike.size() >= commonest.size()) commonest = std::move(alike);
    }
    if (commonest.empty() || commonest[0].size() < 2 || 2 * commonest.size() < rows) refuse();
    return commonest;
  }

  void choose_by_content(const std::vector<TokenCells>& rows) {
    const auto mostly = [&](Index column, const auto& test) {
      const auto passes = [&](const TokenCells& row) { return test(row[column]); };
      return 10 * std::ranges::count_if(rows, passes) >= 9 * std::ssize(rows);
    };
    names_.assign(rows[0].size(), "");
    const bool is_numbered =
        width() > 2 && mostly(0, [](const std::string& cell) {
          return whole_number(cell.substr(0, cell.find_first_of("-."))).has_value();
        });
    is_conllu_ = is_numbered && width() == 10;
    if (is_conllu_) {
      names_ = split_at(conllu_columns, " ");
      return choose_by_name();
    }
    // CoNLL-2003 has its entities last. Files that number their tokens have the main tags first.
    std::vector<Index> spans;
    for (Index column = 0; column < width(); ++column) {
      if (mostly(column, [](const std::string& cell) { return parts_of_tag(cell).prefix != 0; }))
        spans.push_back(column);
    }
    if (spans.size() > 1 && spans[0] == 0) spans.erase(spans.begin());
    tag_ = chosen(list_.options.label_column, row_tag_role,
                  spans.empty() ? width() - 1
                  : is_numbered ? spans.front()
                                : spans.back());
    token_ = chosen(list_.options.text_column, row_token_role, is_numbered || tag_ == 0 ? 1 : 0);
  }

  Index chosen(const std::string& request, const ColumnRole& role, Index usual) const {
    if (request.empty()) return usual;
    if (const Index number = whole_number(request).value_or(0); number > 0 && number <= width())
      return number - 1;
    throw ColumnError("{}: there is no column {}; give {} as a number from 1 to {}", lines_.name(),
                      excerpt(request), role.option, width());
  }

  void check_width(const TokenCells& cells) const {
    if (std::ssize(cells) == width()) return;
    lines_.fail(fmt::format("{}: the line has {} column{}, and the others have {}",
                            std::ssize(cells) < width()
                                ? "a token or its tag is missing"
                                : "there are more tags than one token takes",
                            cells.size(), cells.size() == 1 ? "" : "s", width()));
  }

  void add_row(std::string_view line, TokenCells& cells) {
    // Data that is tagged by characters has rows for its spaces.
    if (separator_ == 0 && token_ == 0 && std::ssize(cells) == width() - 1 &&
        trimmed(line).data() != line.data() &&
        (line[0] != ' ' || parts_of_tag(cells[tag_ - 1]).prefix != 0))
      cells.insert(cells.begin(), "");
    while (std::ssize(cells) > width() && is_blank(cells.back())) cells.pop_back();
    check_width(cells);
    const auto changes = [&](std::optional<Index> column, std::string& name) {
      return column && !is_blank(cells[*column]) &&
             std::exchange(name, cells[*column]) != cells[*column];
    };
    const bool begins_document = changes(document_, document_name_);
    if (changes(sentence_, sentence_name_) || begins_document) list_.end_sentence();
    if (begins_document) list_.begin_document(document_name_);
    list_.add_token(cells[token_], cells[tag_], lines_.number());
    ++rows_;
    rows_with_spaces_ += trimmed(cells[token_]).find(' ') != std::string_view::npos ? 1 : 0;
  }

  // The words of a multiword token are tagged, and join without a space if they spell it.
  void add_conllu_row(const TokenCells& cells) {
    check_width(cells);
    const std::string& id = cells[0];
    const bool has_space = cells.back().find("SpaceAfter=No") == std::string::npos;
    if (id.find('.') != std::string::npos) return;  // An empty node.
    if (const auto dash = id.find('-'); dash != std::string::npos) {
      multiword_ = {id.substr(dash + 1), cells[token_], has_space, false};
      return;
    }
    if (!whole_number(id)) lines_.fail(fmt::format("{} is not a word's number", excerpt(id)));
    if (id == "1") list_.end_sentence();
    if (cells[tag_] == "_" && names_[tag_] == "UPOS")
      lines_.fail("the word has no UPOS; choose another column with `label_column`");
    const std::string& word = cells[token_];
    const bool spells_on = multiword_.rest.starts_with(word);
    if (std::exchange(multiword_.has_begun, !multiword_.last_id.empty())) is_spaced_ = !spells_on;
    multiword_.rest.erase(0, spells_on ? word.size() : std::string::npos);
    list_.add_token(word, cells[tag_], lines_.number(), is_spaced_ ? " " : "");
    is_spaced_ = id == multiword_.last_id ? std::exchange(multiword_, {}).has_space : has_space;
  }

  struct Multiword {
    std::string last_id, rest;
    bool has_space, has_begun;
  };

  LineStream& lines_;
  TaggedList& list_;
  TokenCells names_;    // Blank if the file has none.
  char separator_ = 0;  // Of a table with a header.
  Index token_ = 0, tag_ = 0;
  Index rows_ = 0, rows_with_spaces_ = 0;
  std::optional<Index> sentence_, document_;  // Columns that name those of each row.
  std::string sentence_name_, document_name_;
  bool is_conllu_ = false, is_spaced_ = true;
  Multiword multiword_{};
};

}  // namespace

void read_token_rows(LineStream& lines, TaggedList& list) { TokenRowReader(lines, list).read(); }

}  // namespace heed::datasets::detail
