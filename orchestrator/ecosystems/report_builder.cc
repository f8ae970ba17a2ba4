#include "orchestrator/ecosystems/report_builder.h"

#include "absl/strings/str_cat.h"
#include "common/ids.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxTests = 1'000'000;
constexpr size_t kMaxIdBytes = 1000;
constexpr size_t kMaxMessageBytes = 4000;
constexpr size_t kMaxBytesOfAllIds = size_t{128} << 20;
constexpr size_t kMaxBytesOfAllMessages = size_t{16} << 20;

std::string Start(absl::string_view text, size_t bytes) {
  return ToValidUtf8(Shortened(text, bytes));
}

// The digest keeps apart long ids that differ only near their ends.
std::string ShortId(absl::string_view id) {
  const std::string start = Start(id, kMaxIdBytes);
  return id.size() <= kMaxIdBytes ? start : start + Digest().Add(id).Hex().substr(0, 12);
}

}  // namespace

void ReportBuilder::Add(const Test& test) {
  if (report_.tests.size() >= kMaxTests || id_bytes_ > kMaxBytesOfAllIds) return MarkDamaged();
  const std::string name = ShortId(test.id);
  std::string id = name;
  for (int use = ++uses_of_id_[name]; use > 1; use = ++uses_of_id_[name]) {
    id = absl::StrCat(name, " (", use, ")");
    if (uses_of_id_.emplace(id, 1).second) break;
  }
  v1::TestResult& result = report_.tests.emplace_back();
  result.set_id(std::move(id));
  result.set_status(test.status);
  result.set_retried(test.retried);
  result.set_expected_to_fail(test.expected_to_fail);
  result.set_file(Start(test.file, kMaxIdBytes));
  if (!test.message.empty() && message_bytes_ < kMaxBytesOfAllMessages) {
    result.set_message(Start(test.message, kMaxMessageBytes));
  }
  for (const absl::string_view printed : test.printed_names) {
    result.add_printed_names(Start(printed, kMaxIdBytes));
    id_bytes_ += sizeof(std::string) + result.printed_names().rbegin()->size();
  }
  id_bytes_ += result.id().size() + result.file().size();
  message_bytes_ += result.message().size();
}

void ReportBuilder::AddFailedGroup(const Test& failure, absl::string_view prefix_of_its_tests) {
  const size_t count = report_.tests.size();
  Add(failure);
  if (report_.tests.size() == count) return;
  report_.failed_groups.emplace(report_.tests.back().id(), ToValidUtf8(prefix_of_its_tests));
}

TestReport ReportBuilder::Finish() && {
  report_.expected = starts_ > 0;
  report_.complete = starts_ > 0 && starts_ == ends_ && !damaged_;
  return std::move(report_);
}

}  // namespace fixrunner::orchestrator
