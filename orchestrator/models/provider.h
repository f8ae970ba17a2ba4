#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/http/client.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// Builds one reply from its events, or from a whole response.
class ReplyReader {
 public:
  virtual ~ReplyReader() = default;
  virtual void ReadEvent(const nlohmann::json& event) = 0;
  virtual void ReadWhole(const nlohmann::json& response) = 0;
  // Some of what it has read was in this provider's form.
  virtual bool Began() const = 0;
  // The server has said that the reply is whole.
  virtual bool Ended() const = 0;
  // Call once. FAILED_PRECONDITION: the provider's filter stopped the reply.
  virtual absl::StatusOr<ModelReply> Finish() = 0;
};

// What differs between the APIs. Safe to call from any thread.
class Provider {
 public:
  virtual ~Provider() = default;
  virtual std::string Url() const = 0;
  virtual HttpHeaders Headers() const = 0;
  virtual nlohmann::json Body(const Prompt& prompt) const = 0;
  // Servers and models differ in the parameters that they take, and tell only by refusing one.
  // Later bodies avoid what this refusal names, if they can.
  virtual void LearnFrom(const Prompt& prompt, absl::string_view refusal) = 0;
  // The listener must outlive the reader.
  virtual std::unique_ptr<ReplyReader> NewReader(const ReplyListener& listener) const = 0;
};

// What a server has refused, for each model. Safe to use from any thread.
class Refused {
 public:
  void Add(const Prompt& prompt, const std::string& what);
  void AddIfNamed(const Prompt& prompt, const std::string& parameter, absl::string_view refusal);
  bool Has(const Prompt& prompt, const std::string& what) const;

 private:
  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::set<std::pair<std::string, std::string>> by_model_;
};

// Sent where an API refuses empty text.
inline constexpr char kNoText[] = "(empty)";

bool IsBlank(absl::string_view text);
void AppendParagraph(std::string& text, const std::string& more);

// A call's arguments as text, whether the server gave text or an object.
std::string ArgumentsText(const nlohmann::json& arguments);

// Gives the call a name, arguments, and an id that no earlier one has, where it lacks them.
void AddCall(ToolUse call, std::vector<ToolUse>& calls);

}  // namespace fixrunner::orchestrator
