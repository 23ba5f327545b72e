#include "datasets/src/examples/conversations.h"

#include "datasets/src/formats/json_record.h"

namespace heed::datasets::detail {
namespace {

constexpr std::string_view chatml_start = "<|im_start|>", chatml_end = "<|im_end|>";
constexpr std::string_view messages_advice =
    R"(write each conversation as a line of JSON: {"messages": [{"role": ..., "content": ...}]})";

// The usual names of the parts of a record, the best first.
constexpr std::string_view prompt_names = "instruction prompt question query problem input inputs";
constexpr std::string_view completion_names =
    "completion response output solution answer outputs targets";
constexpr std::string_view context_names = "input context";
constexpr std::string_view system_names = "system systemprompt";
constexpr std::string_view messages_names = "messages conversations conversation";
constexpr std::string_view unsupported_part_names = "history tools choices options answers";

constexpr ColumnRole prompt_role = {"prompt", "`source`", {prompt_names}, true};
constexpr ColumnRole completion_role = {"completion", "`target`", {completion_names}};

// Blank, or one token such as <s> or <|endoftext|>.
bool is_at_most_a_token(std::string_view text) {
  text = trimmed(text);
  return text.empty() || (text.starts_with('<') && text.find_first_of("> \n") == text.size() - 1);
}

// ShareGPT has names of its own.
std::string usual_role(std::string_view given) {
  const std::string key = name_key(given);
  if (key.empty() || trimmed(given).find('\n') != given.npos)
    throw Error("{} is no role of a message", excerpt(given));
  if (is_one_of(key, "user human")) return "user";
  if (is_one_of(key, "assistant gpt chatgpt bot model")) return "assistant";
  return key == "system" ? key : std::string(trimmed(given));
}

// A value, or OpenAI's list of parts.
std::string json_text(const nlohmann::json& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return with_plain_line_ends(value.get_ref<const std::string&>());
  if (value.is_primitive()) return value.dump();
  std::string text;
  for (const nlohmann::json& part : value) {
    if (!value.is_array() || !part.contains("text") || !part["text"].is_string())
      throw Error("{} is not text", excerpt(value.dump()));
    text += json_text(part["text"]);
  }
  return text;
}

ChatMessage json_message(const nlohmann::json& message) {
  const auto field = [&](const char* name, const char* in_sharegpt) {
    if (!message.contains(name) && !message.contains(in_sharegpt))
      throw Error("the message {} has no '{}' or '{}'", excerpt(message.dump()), name, in_sharegpt);
    return json_text(message[message.contains(name) ? name : in_sharegpt]);
  };
  for (const char* part : {"tool_calls", "function_call", "reasoning_content", "thinking"}) {
    if (!message.contains(part)) continue;
    const auto& value = message[part];  // A JSON string is never `empty`.
    if (value.is_string() ? !json_text(value).empty() : !value.empty())
      throw Error("heed cannot write a message's '{}'; put it into the content", part);
  }
  return {usual_role(field("role", "from")), field("content", "value")};
}

// A list of messages, or else the content of one that has this `role`. A blank one is none.
std::vector<ChatMessage> json_messages(const nlohmann::json& value, const char* role) {
  std::vector<ChatMessage> messages;
  if (value.is_array()) {
    for (const nlohmann::json& message : value) messages.push_back(json_message(message));
  } else if (std::string content = json_text(value); !is_blank(content)) {
    refuse_chatml(content, "a message");
    messages.push_back({role, std::move(content)});
  }
  return messages;
}

// The column that has the earliest of the `usual` names, or -1.
Index first_named(const std::vector<std::string>& names, std::string_view usual) {
  for (const std::string& key : split_at(usual, " ")) {
    const auto found = std::ranges::find(names, key, name_key);
    if (found != names.end()) return found - names.begin();
  }
  return -1;
}

// The prompt's or the messages' are the `texts`. The `labels` are the completion's and the system
// message's, or -1. `lists` are the names of the columns that hold lists.
std::optional<Columns> conversation_columns(const std::vector<std::string>& names,
                                            const std::vector<std::string>& lists,
                                            const CorpusReadOptions& options,
                                            const std::string& where) {
  const auto has = [&](const ColumnRole& role, const std::string& request) {
    return !request.empty() && !is_numbers(request) &&
           candidate_columns(names, role, request).size() == 1;
  };
  const auto with_completion = [&](Columns columns, Index completion) {
    const std::vector<Index> texts = columns.texts();
    if (std::ranges::count(texts, completion) > 0) {
      throw ColumnError("{}: {} cannot be both the prompt and the completion", where,
                        excerpt(column_title(names, completion)));
    }
    const Index system = first_named(names, system_names);
    const bool is_taken = system == completion || std::ranges::count(texts, system) > 0;
    columns.labels = {completion, is_taken ? -1 : system};
    return columns;
  };
  std::string source = options.source.empty() ? options.text_column : options.source;
  std::string target = options.target;
  const bool has_preferred = has(prompt_role, options.preferred_column);
  if (source.empty() && target.empty() && has_preferred) {
    if (has(completion_role, options.preferred_target)) target = options.preferred_target;
    if (!target.empty() || options.preferred_target.empty()) source = options.preferred_column;
  }

  const Index usual_prompt = first_named(names, prompt_names);
  const Index usual_completion = first_named(names, completion_names);
  if (options.source.empty() && target.empty()) {
    const std::vector<Index> asked = candidate_columns(names, prompt_role, source);
    const Index messages = source.empty()  ? first_named(names, messages_names)
                           : asked.empty() ? -1
                                           : asked[0];
    if (messages >= 0 && std::ranges::count(lists, names[messages]) > 0)
      return with_completion({messages}, -1);
    if (!source.empty() || usual_prompt < 0 || usual_completion < 0) return std::nullopt;
  }
  const Index completion = target.empty() && usual_completion >= 0
                               ? usual_completion
                               : choose_column(names, completion_role, target, where);
  if (!source.empty() || usual_prompt < 0)
    return with_completion(choose_text_columns(names, prompt_role, source, where), completion);
  Columns columns{usual_prompt};
  for (const std::string& key : split_at(context_names, " ")) {
    if (const Index at = first_named(names, key); at >= 0 && at != usual_prompt && at != completion)
      columns.more_text.push_back(at);
  }
  return with_completion(columns, completion);
}

class ConversationRows : public RecordSink {
 public:
  ConversationRows(const CorpusReadOptions& options, std::vector<Conversation>& into)
      : RecordSink(""), options_(options), into_(into) {}

  // These two tell whether the lines hold conversations, and read them only if so.
  bool read_objects(LineStream& lines) {
    const std::vector<std::string> keys = sample_keys(lines);
    const JsonRecord first(lines, 0);
    std::vector<std::string> lists;
    for (const JsonField& field : first.fields()) {
      if (field.kind != JsonField::Kind::plain) lists.push_back(field.key);
    }
    columns_ = conversation_columns(keys, lists, options_, lines.name());
    if (!columns_) return false;
    if (lines.converted() == nullptr) report().format = "JSON Lines";
    start(keys, *columns_);
    for (std::string joined; next_record(lines, *this); lines.drop()) {
      const JsonRecord checked(lines, 0);
      const nlohmann::json object = nlohmann::json::parse(without_nans(*lines.peek()));
      const auto value = [&](Index at) {
        return at >= 0 && object.contains(keys[at]) ? object[keys[at]] : nlohmann::json();
      };
      const auto cell = [&](Index at) { return checked.find_plain(keys[at]); };
      add_parts(value(columns_->labels[1]),
                columns_->more_text.empty() ? value(columns_->text)
                                            : nlohmann::json(text_of(*columns_, cell, joined)),
                value(columns_->labels[0]), {lines.number()});
    }
    return true;
  }

  bool read_rows(LineStream& lines) {
    if (!options_.text_column.empty() && options_.target.empty()) return false;
    lines.peek(sampled_lines);
    LineSample sample(lines, sampled_lines);
    const ColumnRequest request{prompt_role, completion_role, options_.source, options_.target};
    const TopRow top = find_top_row(sample.lines(), request, 3);
    columns_ = conversation_columns(top.row.cells, {}, options_, lines.place(top.ahead));
    if (!columns_) return false;
    request_ = {prompt_role, completion_role, column_title(top.row.cells, columns_->text),
                column_title(top.row.cells, columns_->labels[0])};
    // With numbers alone, the top row may be a record.
    if (is_numbers(options_.source) && is_numbers(options_.target)) request_ = request;
    read_table(lines, *this);
    return true;
  }

 private:
  DataKind kind() const override { return DataKind::pairs; }
  Columns choose(const std::vector<std::string>& /*names*/, const std::string& /*where*/) override {
    return *columns_;
  }
  TableLayout find_layout(LineStream& lines) override {
    TableLayout layout = find_pair_layout(lines, *request_);
    columns_ = conversation_columns(layout.names, {}, options_, lines.name());
    if (!columns_) lines.fail("cannot find the header; choose columns with `source` and `target`");
    layout.columns = *columns_;
    return layout;
  }
  void start(const std::vector<std::string>& names, const Columns& columns) override {
    std::vector<Index> chosen = columns.texts();
    report().text_column = column_titles(names, chosen);
    if (columns.labels[0] >= 0) report().label_column = column_title(names, columns.labels[0]);
    chosen.insert(chosen.end(), columns.labels.begin(), columns.labels.end());
    note_unread_parts(names, chosen, *this);
  }
  void add(const Record& record) override {
    const auto value = [](const std::string* cell) {
      return cell == nullptr ? nlohmann::json() : nlohmann::json(*cell);
    };
    add_parts(value(record.labels[1]), record.text, value(record.labels[0]), {record.line});
  }

  void add_parts(const nlohmann::json& system, const nlohmann::json& prompt,
                 const nlohmann::json& completion, Place place) try {
    std::vector<ChatMessage> messages = json_messages(prompt, "user");
    const bool is_pair = columns_->labels[0] >= 0;
    if (messages.empty()) return skip(is_pair ? "no prompt" : "no text", place);
    if (!is_pair && !prompt.is_array()) throw Error("it has no list of messages");
    for (const ChatMessage& message : json_messages(system, "system")) {
      if (message != messages[0]) messages.insert(messages.begin(), message);
    }
    const Index prompt_messages = is_pair ? std::ssize(messages) : 0;
    std::ranges::move(json_messages(completion, "assistant"), std::back_inserter(messages));
    if (std::ssize(messages) == prompt_messages) return skip("no completion", place);
    into_.push_back({std::move(messages), prompt_messages});
    ++report().examples;
  } catch (const Error& error) {
    fail(error.what(), place);
  }

  const CorpusReadOptions& options_;
  std::vector<Conversation>& into_;
  std::optional<Columns> columns_;
  std::optional<ColumnRequest> request_;  // By which a delimited table's header is known.
};

}  // namespace

bool is_chatml(std::string_view text) {
  constexpr std::size_t latest_start = 64;
  const std::size_t at = text.substr(0, latest_start).find(chatml_start);
  return at != text.npos && is_at_most_a_token(text.substr(0, at));
}

void refuse_chatml(std::string_view text, std::string_view what) {
  if (is_chatml(text)) {
    throw Error("{} is in ChatML, whose markers would be learnt as ordinary text; {}", what,
                messages_advice);
  }
}

Conversation chatml_conversation(std::string_view text) {
  Conversation conversation;
  text.remove_prefix(text.find(chatml_start));
  do {
    const std::size_t content = text.find('\n'), end = text.find(chatml_end);
    if (!text.starts_with(chatml_start) || end == text.npos || content > end ||
        text.find(chatml_start, 1) < end) {
      throw Error("the text is in ChatML, but {} is not a whole message; {}", excerpt(text),
                  messages_advice);
    }
    conversation.messages.push_back(
        {usual_role(text.substr(chatml_start.size(), content - chatml_start.size())),
         std::string(text.substr(content + 1, end - content - 1))});
    text = trimmed(text.substr(end + chatml_end.size()));
  } while (text.starts_with(chatml_start) || !is_at_most_a_token(text));
  return conversation;
}

Conversation json_conversation(const std::string& text) {
  const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
    if (depth > max_json_depth) throw Error("the messages are nested too deeply");
    return true;
  };
  const nlohmann::json list = nlohmann::json::parse(text, is_shallow, false);
  if (!list.is_array() || list.empty())
    throw Error("{} is not a list of messages in JSON", excerpt(text));
  return {json_messages(list, "")};
}

bool is_prompt_name(const std::string& name) { return is_one_of(name_key(name), prompt_names); }
bool is_messages_name(const std::string& name) { return is_one_of(name_key(name), messages_names); }

void note_unread_parts(const std::vector<std::string>& names, const std::vector<Index>& chosen,
                       ReadLog& log) {
  for (Index at = 0; at < std::ssize(names); ++at) {
    const auto has_name = [&](std::string_view all) { return is_one_of(name_key(names[at]), all); };
    if (std::ranges::count(chosen, at) == 0 &&
        std::ranges::any_of(std::array{prompt_names, completion_names, context_names, system_names,
                                       messages_names, unsupported_part_names},
                            has_name))
      log.skip("other column", {.file = names[at]});
  }
}

std::optional<ReadReport> read_conversations(const RecordTable& table,
                                             const CorpusReadOptions& options,
                                             std::vector<Conversation>& into) {
  ConversationRows rows(options, into);
  rows.begin(table);
  const bool is_json = find_format(table.lines, DataKind::pairs).rows == RowFormat::json_lines;
  if (!(is_json ? rows.read_objects(table.lines) : rows.read_rows(table.lines)))
    return std::nullopt;
  rows.check_not_empty("prompt", "completion");
  return rows.report();
}

}  // namespace heed::datasets::detail
