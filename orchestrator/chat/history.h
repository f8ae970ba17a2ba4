#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// A conversation that the client keeps between requests, as its provider's own messages.
class History {
 public:
  // `text` is a client's, so it is checked. Unless it is a well-formed conversation with this
  // provider, in which every call has its result, the history is empty.
  History(std::string provider, absl::string_view text);

  const std::vector<Message>& messages() const { return messages_; }
  std::string ToJson() const;

  void AddPrompt(const std::string& text);
  void AddReply(Message reply);
  void AddResult(CallResult result);

  // Whether a question or a result has this text.
  bool Mentions(absl::string_view text) const;

  // Of the JSON.
  size_t Bytes() const;
  // Drops signed reasoning, then the middle of long results, and only then the oldest questions
  // with their answers, until it is within `max_bytes` or nothing more can go. True if more than
  // reasoning went.
  bool Fit(size_t max_bytes);
  void DropReasoning();

 private:
  bool ReadAnthropic(const nlohmann::json& item);
  bool ReadOpenAi(const nlohmann::json& item);
  bool ReadResponsesItem(const nlohmann::json& item);
  bool IsWellFormed() const;
  // The last message if it is a user's, else a new one.
  Message& UserMessage();
  nlohmann::json Items(const std::vector<Message>& messages) const;
  size_t BytesOf(const Message& message) const;
  // Each gives whether anything went.
  bool CutResults(size_t of_first_messages, size_t down_to, size_t max_bytes);
  bool DropOldQuestions(size_t max_bytes);

  const std::string provider_;
  std::vector<Message> messages_;
  // The last reply came from OpenAI's Responses API.
  bool is_responses_ = false;
};

}  // namespace fixrunner::orchestrator
