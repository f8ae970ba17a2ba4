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
  constexpr int kOldestMinorVersion = 5;
  constexpr int kNewestMinorVersion = 17;
  const std::string folder(FolderOf(probe.AddHook("fixrunner_start.py")));
  if (!probe.environment.emplace("FIXRUNNER_PYTHON_HOOKS", folder).second) return;
  for (const char* name : {"fixrunner_events.py", "fixrunner_session.py", "sitecustomize.py"}) {
    probe.AddHook(name);
  }
  std::string settings;
  const auto add = [&](absl::string_view name, const std::vector<std::string>& values) {
    for (const std::string& value : values) settings += absl::StrCat(name, "=", value) + '\0';
  };
  add("repo", {probe.repo_path});
  add("reports", {probe.ReportFolder()});
  add("file", probe.selection.files);
  add("id", probe.selection.ids);
  add("control", probe.selection.controls);
  probe.files.emplace("hooks/python-settings", File(std::move(settings)));

  // First, so that no sitecustomize.py of the project's hides ours.
  std::string& path = probe.environment["PYTHONPATH"];
  path = path.empty() ? folder : absl::StrCat(folder, ":", path);
  // A script may replace PYTHONPATH. An install's virtual environment has this file already.
  if (probe.environment.contains("VIRTUAL_ENV")) return;
  for (int minor = kOldestMinorVersion; minor <= kNewestMinorVersion; ++minor) {
    probe.home_files.emplace(
        absl::StrCat(".local/lib/python3.", minor, "/site-packages/fixrunner.pth"),
        File(std::string(HookText("fixrunner.pth"))));
  }
}

}  // namespace fixrunner::orchestrator
