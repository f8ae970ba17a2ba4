#include "cli/view/phrases.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "api/json/enum_names.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {

std::string ShortId(absl::string_view run_id) { return PrintableLine(run_id.substr(0, 8)); }

std::string ShowCommand(const v1::Run& run, absl::string_view flag) {
  return absl::StrCat("fixrunner show ", ShortId(run.id()), " ", flag);
}

std::string ShellWord(absl::string_view word) { return ShellQuoted(PrintableLine(word)); }

std::string CommandLine(const Strings& words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const std::string& word) { *out += ShellWord(word); });
}

std::string CountsText(const v1::TestCounts& counts) {
  std::string text = absl::StrCat(counts.passed(), " passed");
  if (counts.failed() > 0) absl::StrAppend(&text, ", ", counts.failed(), " failed");
  if (counts.skipped() > 0) absl::StrAppend(&text, ", ", counts.skipped(), " skipped");
  return text;
}

std::string DurationText(int64_t milliseconds) {
  if (milliseconds < 1000) return absl::StrCat(milliseconds, "ms");
  const int64_t seconds = milliseconds / 1000;
  if (seconds < 60) return absl::StrCat(seconds, ".", milliseconds % 1000 / 100, "s");
  if (seconds < 3600) return absl::StrFormat("%dm%02ds", seconds / 60, seconds % 60);
  return absl::StrFormat("%dh%02dm", seconds / 3600, seconds / 60 % 60);
}

std::string LocalTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

std::string SizeText(int64_t bytes) {
  if (bytes < 1000) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1000;
  for (const char* unit : {"kB", "MB"}) {
    if (size < 1000) return absl::StrFormat("%.1f %s", size, unit);
    size /= 1000;
  }
  return absl::StrFormat("%.1f GB", size);
}

std::string SourceText(const v1::Source& source, const std::string& upload_name) {
  if (!upload_name.empty()) return PrintableLine(upload_name);
  if (source.has_fixture_id()) return "fixture " + PrintableLine(source.fixture_id());
  if (source.has_upload_id()) return "upload " + ShortId(source.upload_id());
  if (source.has_local_path()) return PrintableLine(source.local_path());
  const v1::GitSource& git = source.git();
  return PrintableLine(git.ref().empty() ? git.url() : absl::StrCat(git.url(), " at ", git.ref()));
}

std::string StateName(v1::RunStatus status, v1::Verdict verdict) {
  return verdict == v1::VERDICT_UNSPECIFIED ? EnumName(status) : EnumName(verdict);
}

Tone StateTone(v1::RunStatus status) {
  switch (status) {
    case v1::RUN_STATUS_PASSED:
      return Tone::kGood;
    case v1::RUN_STATUS_FAILED:
      return Tone::kBad;
    case v1::RUN_STATUS_ERROR:
      return Tone::kCaution;
    default:
      return Tone::kAccent;
  }
}

}  // namespace fixrunner::cli
