#include "cli/view/github_actions.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/view/printable.h"
#include "cli/view/summary.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

// Of each kind. GitHub shows fewer still.
constexpr int kMaxAnnotations = 50;

struct Annotation {
  absl::string_view level;
  absl::string_view title;
  std::string message;
  std::string path;
  int line = 0;
  int lines = 1;
};

std::string AsCommandData(absl::string_view text) {
  return absl::StrReplaceAll(WithoutWorkflowCommands(text),
                             {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}

std::string CommandOf(const Annotation& note, const std::filesystem::path& folder) {
  std::string text = absl::StrCat("::", note.level, " ");
  if (!note.path.empty()) {
    const std::string file = PrintableLine((folder / note.path).lexically_normal().string());
    absl::StrAppend(&text,
                    "file=", absl::StrReplaceAll(AsCommandData(file), {{":", "%3A"}, {",", "%2C"}}),
                    ",");
    if (note.line > 0) absl::StrAppend(&text, "line=", note.line, ",");
    if (note.lines > 1) absl::StrAppend(&text, "endLine=", note.line + note.lines - 1, ",");
  }
  return absl::StrCat(text, "title=", note.title, "::", AsCommandData(note.message), "\n");
}

}  // namespace

bool IsUnderGitHubActions() {
  return absl::NullSafeStringView(std::getenv("GITHUB_ACTIONS")) == "true";
}

std::string WithoutWorkflowCommands(absl::string_view text) {
  // The runner trims any of Unicode's spaces before `::`, and finds `##[` anywhere in a line.
  static const LazyRE2 kOpening = {R"((?m)((?:^|\r)[^!-~\n]*)::)", RE2::Latin1};
  std::string safe = absl::StrReplaceAll(text, {{"##[", R"(##\u005b)"}});
  RE2::GlobalReplace(&safe, *kOpening, R"(\1\\u003a:)");
  return safe;
}

std::string Annotations(const v1::Evidence& evidence, const std::filesystem::path& folder) {
  std::string text;
  for (int i = 0; i < std::min(evidence.broken_size(), kMaxAnnotations); ++i) {
    const std::string& id = evidence.broken(i);
    const auto found = std::ranges::find(evidence.failures(), id, &v1::Evidence::Failure::id);
    const auto failure = found == evidence.failures().end() ? v1::Evidence::Failure() : *found;
    std::vector<std::string> lines = GistLines(failure.message());
    lines.insert(lines.begin(),
                 PrintableLine(id) + " passed before this change, and fails with it.");
    text += CommandOf(
        {"error", "Broken test", absl::StrJoin(lines, "\n"), failure.path(), failure.line()},
        folder);
  }
  for (int i = 0; i < std::min(evidence.suspicious_size(), kMaxAnnotations); ++i) {
    const v1::Evidence::Suspicion& suspicion = evidence.suspicious(i);
    text += CommandOf({"warning", "Suspicious code", PrintableLine(suspicion.reason()),
                       suspicion.path(), suspicion.line()},
                      folder);
  }
  int untested = 0;
  for (const v1::Hunk& hunk : evidence.hunks()) {
    if (hunk.state() != v1::Hunk::STATE_UNTESTED || ++untested > kMaxAnnotations) continue;
    const std::string what =
        hunk.lines() > 0 ? "this edit undone"
                         : "the " + Counted(hunk.old_lines(), "line") + " deleted here put back";
    text += CommandOf({"warning", "Untested change", "Every test still passes with " + what + ".",
                       hunk.path(), hunk.line(), hunk.lines()},
                      folder);
  }
  return text;
}

}  // namespace fixrunner::cli
