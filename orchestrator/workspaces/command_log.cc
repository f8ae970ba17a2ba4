#include "orchestrator/workspaces/command_log.h"

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

absl::string_view Last(absl::string_view text, size_t size) {
  return text.substr(text.size() - std::min(size, text.size()));
}

absl::string_view FromFirstWholeCharacter(absl::string_view text) {
  for (int i = 0; i < 3 && !text.empty() && (text.front() & 0xC0) == 0x80; ++i)
    text.remove_prefix(1);
  return text;
}

}  // namespace

void CappedLog::Append(absl::string_view data) {
  total_ += data.size();
  absl::StrAppend(&head_, data.substr(0, cap_ - head_.size()));
  absl::StrAppend(&tail_, Last(data, cap_ / 2));
  if (tail_.size() > cap_) tail_.erase(0, tail_.size() - cap_ / 2);
}

std::string CappedLog::Text() const {
  if (!truncated()) return ToValidUtf8(head_);
  absl::string_view head = absl::string_view(head_).substr(0, cap_ - cap_ / 2);
  head = head.substr(0, WholeCharacters(head));
  const absl::string_view tail = FromFirstWholeCharacter(Last(tail_, cap_ / 2));
  return ToValidUtf8(absl::StrCat(head, "\n[output truncated at ", cap_, " bytes: ",
                                  total_ - head.size() - tail.size(), " left out here]\n", tail));
}

std::string CappedLog::TakeNew() {
  absl::string_view fresh = absl::string_view(head_).substr(taken_);
  fresh = fresh.substr(0, WholeCharacters(fresh));
  taken_ += fresh.size();
  return ToValidUtf8(fresh);
}

std::string CappedLog::Overflow() const {
  if (!truncated()) return "";
  const size_t beyond = total_ - cap_;
  const absl::string_view tail = FromFirstWholeCharacter(Last(tail_, std::min(beyond, cap_ / 2)));
  if (tail.size() == beyond) return ToValidUtf8(tail);
  return ToValidUtf8(absl::StrCat("\n[", beyond - tail.size(), " bytes left out here]\n", tail));
}

void CommandLog::Append(v1::Stream stream, absl::string_view data) {
  const std::lock_guard lock(mutex_);
  LogOf(stream).Append(data);
}

std::string CommandLog::TakeNew(v1::Stream stream) {
  const std::lock_guard lock(mutex_);
  return LogOf(stream).TakeNew();
}

void CommandLog::CopyTo(v1::CommandResult& result) {
  const std::lock_guard lock(mutex_);
  result.set_stdout(out_.Text());
  result.set_stderr(err_.Text());
  result.set_truncated(out_.truncated() || err_.truncated());
}

}  // namespace fixrunner::orchestrator
