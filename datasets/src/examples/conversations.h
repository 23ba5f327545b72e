// Instruction data: prompts with their completions, lists of messages, and text in ChatML.
#pragma once

#include <heed/datasets/corpus.h>

#include "datasets/src/formats/records.h"

namespace heed::datasets::detail {

// Whether the text starts with ChatML's marker, perhaps after a token such as <s>. One that has the
// marker further on only speaks of it.
bool is_chatml(std::string_view text);
// These three throw an Error with the cause alone.
void refuse_chatml(std::string_view text, std::string_view what);
Conversation chatml_conversation(std::string_view text);
// From a list of messages in JSON.
Conversation json_conversation(const std::string& text);

// Whether a column of that name usually holds prompts, or lists of messages.
bool is_prompt_name(const std::string& name);
bool is_messages_name(const std::string& name);
// Reports the columns that are named as parts of a conversation, and are not among `chosen`.
void note_unread_parts(const std::vector<std::string>& names, const std::vector<Index>& chosen,
                       ReadLog& log);

// Nothing, with no record read, unless the table's columns are those of conversations.
std::optional<ReadReport> read_conversations(const RecordTable& table,
                                             const CorpusReadOptions& options,
                                             std::vector<Conversation>& into);

}  // namespace heed::datasets::detail
