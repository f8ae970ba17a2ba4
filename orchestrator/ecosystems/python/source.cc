#include "orchestrator/ecosystems/python/source.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// One past the string whose first quote is at `at`.
size_t EndOfString(absl::string_view source, size_t at) {
  const std::string triple(3, source[at]);
  const absl::string_view quote = source.substr(at, source.substr(at, 3) == triple ? 3 : 1);
  for (at += quote.size(); at < source.size(); ++at) {
    if (source[at] == '\\') {
      at += source.substr(at + 1, 2) == "\r\n" ? 2 : 1;
    } else if (source.substr(at, quote.size()) == quote) {
      return at + quote.size();
    } else if (source[at] == '\n' && quote.size() == 1) {
      return at;
    }
  }
  return source.size();
}

}  // namespace

std::string MaskPython(absl::string_view source) {
  std::string masked;
  masked.reserve(source.size());
  int depth = 0;
  bool continued = false;
  while (masked.size() < source.size()) {
    const size_t at = masked.size();
    const char c = source[at];
    if (c == '"' || c == '\'') {
      masked.resize(EndOfString(source, at), '"');
    } else if (c == '#') {
      masked.resize(std::min(source.find('\n', at), source.size()), ' ');
    } else if (c == '\n') {
      masked += std::exchange(continued, false) || depth > 0 ? ' ' : '\n';
    } else {
      continued |= c == '\\';
      depth += absl::StrContains("([{", c) ? 1 : 0;
      depth -= absl::StrContains(")]}", c) && depth > 0 ? 1 : 0;
      masked += c == '\\' || c == '\r' ? ' ' : c;
    }
  }
  return masked;
}

bool DefinesPythonTests(absl::string_view source) {
  static const LazyRE2 kTest = {
      R"((?m)^[ \t]*((async +)?def +test|class +\w+\([^)]*(TestCase|Tests?\b)))", RE2::Latin1};
  return FirstMatch(MaskPython(source), *kTest).has_value();
}

void AddPythonHooks(Probe& probe) {
  constexpr int kOldestMinorVersion = 8;
  constexpr int kNewestMinorVersion = 17;
  if (!probe.environment.emplace("FIXRUNNER_PYTHON_REPORTS", probe.ReportFolder()).second) return;
  probe.environment["FIXRUNNER_REPO"] = probe.repo_path;
  const std::string folder(FolderOf(probe.AddHook("fixrunner_events.py")));
  // A script may replace PYTHONPATH, and a virtual environment ignores the user's packages.
  probe.Append("PYTHONPATH", folder, ':');
  for (int minor = kOldestMinorVersion; minor <= kNewestMinorVersion; ++minor) {
    probe.home_files.emplace(
        absl::StrCat(".local/lib/python3.", minor, "/site-packages/fixrunner.pth"),
        File(folder + "\n"));
  }
}

}  // namespace fixrunner::orchestrator
