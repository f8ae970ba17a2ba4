#include "orchestrator/models/dropped_prompt.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

// No server's window is smaller, so a shorter prompt was not cut.
constexpr int64_t kLeastWindow = 2048;

enum class Kind { kSpace, kLetter, kDigit, kMark };

Kind KindOf(unsigned char byte) {
  if (absl::ascii_isspace(byte)) return Kind::kSpace;
  if (absl::ascii_isdigit(byte)) return Kind::kDigit;
  return absl::ascii_ispunct(byte) ? Kind::kMark : Kind::kLetter;
}

// Tokenizers first split text into words, numbers and runs of marks, and a word may take the mark
// before it. Counting bytes would overrate indentation and ruled lines.
int64_t LeastTokens(absl::string_view text) {
  int64_t pieces = 0;
  Kind last = Kind::kSpace;
  for (const char byte : text) {
    const Kind kind = KindOf(byte);
    const bool joins = kind == last || (kind == Kind::kLetter && last == Kind::kMark);
    if (kind != Kind::kSpace && !joins) ++pieces;
    last = kind;
  }
  return pieces;
}

}  // namespace

std::string WarnOfDroppedPrompt(const Prompt& prompt, int64_t counted) {
  // Without reasoning, which servers may rightly drop.
  int64_t least = LeastTokens(prompt.system);
  for (const Message& message : prompt.messages) {
    least += LeastTokens(message.text);
    for (const CallResult& result : message.results) least += LeastTokens(result.text);
  }
  if (counted == 0 || least < kLeastWindow || counted >= least * 4 / 5) return "";
  return absl::StrCat("The server counted ", counted, " tokens in a prompt of about ", least,
                      " or more, so it has dropped part of it: raise its context window (for "
                      "Ollama, OLLAMA_CONTEXT_LENGTH), or lower MODEL_CONTEXT_TOKENS to match.");
}

}  // namespace fixrunner::orchestrator
