#pragma once

#include <string>

#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// A prompt that grows turn by turn, and is trimmed to stay inside a model's window.
class Conversation {
 public:
  // `prompt` has no messages. `window` is how many tokens it may take.
  Conversation(Prompt prompt, int64_t window) : prompt_(std::move(prompt)), window_(window) {}

  const Prompt& prompt() const { return prompt_; }

  // These two add to the last message if that is the user's.
  void Say(const std::string& text);
  void Answer(CallResult result);
  // `input_tokens` is the server's count of the prompt that got this reply, or 0.
  void Hear(Message reply, int64_t input_tokens);

  void DropReasoning();

  int64_t EstimateTokens() const;
  // Trims the prompt if it nears the window, and says whether it did. The first message, the
  // latest that the user said and the last exchange stay, but no signed reasoning does.
  bool Fit();
  // For a prompt that the server refused as too long: takes the window to be smaller, and trims.
  // False if nothing is left to trim.
  bool Shrink();

 private:
  Message& UserMessage();
  size_t Bytes() const;
  bool TrimTo(int64_t tokens);

  Prompt prompt_;
  int64_t window_;
  // Cautious until the server has counted.
  double bytes_per_token_ = 3;
  // The first message, before any later one was folded into it.
  std::string task_;
};

}  // namespace fixrunner::orchestrator
