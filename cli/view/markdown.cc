#include "cli/view/markdown.h"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/view/candidates.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/summary.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr size_t kItemsInAll = 12;
constexpr size_t kItemsInASection = 5;
constexpr size_t kCautionsShown = 4;
constexpr size_t kMaxNameBytes = 160;
constexpr size_t kMaxProseBytes = 600;
constexpr size_t kMaxOutputBytes = 4000;

// Longer than any run of backticks in the text.
std::string FenceFor(absl::string_view text, std::string fence) {
  while (absl::StrContains(text, fence)) fence += '`';
  return fence;
}

// Only code is safe: GitHub looks for mentions and references after it has undone any escapes.
std::string Code(absl::string_view line) {
  const std::string fence = FenceFor(line, "`");
  const char* const pad = fence.size() > 1 || line.empty() ? " " : "";
  return absl::StrCat(fence, pad, line, pad, fence);
}

std::string Name(absl::string_view line) { return Code(Shortened(line, kMaxNameBytes)); }

// Sentences that may quote the repository, on one line. All but plain words becomes code.
std::string Prose(absl::string_view text) {
  static const LazyRE2 kPlainWord = {R"(\(?[A-Za-z0-9]+(['-][a-z]+)*\)?[.,:;]?)"};
  const std::string shown = Shortened(text, kMaxProseBytes);
  std::vector<std::string> pieces;
  std::string code;
  const auto end_code = [&] {
    if (code.empty()) return;
    const size_t end = code.size() - (code.size() > 1 && absl::StrContains(".,:;", code.back()));
    pieces.push_back(Code(code.substr(0, end)) + code.substr(end));
    code.clear();
  };
  for (const absl::string_view word :
       absl::StrSplit(shown, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    if (RE2::FullMatch({word.data(), word.size()}, *kPlainWord)) {
      end_code();
      pieces.emplace_back(word);
    } else {
      absl::StrAppend(&code, code.empty() ? "" : " ", word);
    }
  }
  end_code();
  return absl::StrJoin(pieces, " ");
}

absl::string_view Symbol(const v1::Run& run) {
  if (run.status() == v1::RUN_STATUS_FAILED) return "❌";
  return run.status() != v1::RUN_STATUS_PASSED || run.verdict() == v1::VERDICT_UNPROVEN ? "⚠️"
                                                                                        : "✅";
}

std::string BulletsOf(const Summary::Section& section, size_t limit) {
  const size_t shown = std::min(section.items.size(), limit);
  std::string text = absl::StrCat("\n**", section.title, " (", section.items.size(), ")**",
                                  section.meaning.empty() ? "" : ": ", section.meaning);
  for (const Summary::Item& item : std::span(section.items).first(shown)) {
    absl::StrAppend(&text, "\n- ", Name(item.name));
    if (!item.remark.empty())
      absl::StrAppend(&text, " · ", Prose(Shortened(item.remark, kMaxNameBytes)));
    if (!item.gist.empty()) absl::StrAppend(&text, ": ", Name(absl::StrJoin(item.gist, " ")));
  }
  if (shown < section.items.size())
    absl::StrAppend(&text, ", and ", section.items.size() - shown, " more");
  return text + "\n";
}

std::string FoldedOutput(const Summary& summary) {
  std::string output;
  for (size_t i = summary.output.size(); i > 0 && output.size() < kMaxOutputBytes; --i) {
    output.insert(0, summary.output[i - 1] + "\n");
  }
  if (output.empty()) return "";
  const std::string fence = FenceFor(output, "```");
  return absl::StrCat("\n<details><summary>End of the output</summary>\n\n",
                      Name(summary.failed_command), "\n\n", fence, "text\n", output, fence,
                      "\n\n</details>\n");
}

// What a pull request's description opens with: the report's first line, and what was done about
// it.
std::string IssueAndChange(const v1::Run& run) {
  absl::string_view title = absl::StripAsciiWhitespace(run.issue());
  if (title.empty()) return "";
  title = title.substr(0, title.find('\n'));
  title.remove_prefix(std::min(title.find_first_not_of("# "), title.size()));
  std::string text = absl::StrCat("**Issue**: ", Prose(PrintableLine(title)), "\n\n");
  // An outside agent's change has no summary of its own.
  if (run.verdict() == v1::VERDICT_FIXED && run.engine() == v1::ENGINE_MODEL) {
    absl::StrAppend(&text, "**Fix**: ", Prose(PrintableLine(run.change_summary())), "\n\n");
  }
  return text;
}

std::string Footer(const v1::Run& run) {
  std::vector<std::string> facts;
  if (run.has_check()) {
    facts.push_back("base " + Name(PrintableLine(run.check().base())));
    facts.push_back("head " + Name(PrintableLine(run.check().head())));
  }
  if (!run.diff().empty()) facts.push_back(DiffSize(run.diff()));
  const auto last =
      std::find_if(run.attempts().rbegin(), run.attempts().rend(), [&](const auto& attempt) {
        return attempt.phase() == v1::PHASE_AFTER_PATCH && IsOfChosen(attempt, run);
      });
  if (last != run.attempts().rend() && last->has_tests())
    facts.push_back(CountsText(last->tests()));
  facts.push_back("run " + Name(ShortId(run.id())));
  return absl::StrCat("\n<sub>", absl::StrJoin(facts, " · "), "</sub>\n");
}

}  // namespace

std::string ResultMarkdown(const v1::Run& run) {
  const Summary summary = Summarise(run);
  std::string text = absl::StrCat("### ", Symbol(run),
                                  " fixrunner: ", Code(StateName(run.status(), run.verdict())),
                                  "\n\n", IssueAndChange(run), Prose(summary.message), "\n");
  for (const Summary::Section& section : summary.sections) {
    text += BulletsOf(
        section, std::clamp<size_t>(kItemsInAll / summary.sections.size(), 1, kItemsInASection));
  }
  size_t cautions = 0;
  for (const Summary::Note& note : summary.notes) {
    if (!note.caution || ++cautions > kCautionsShown) continue;
    absl::StrAppend(&text, "\n**", note.label, "**: ", Prose(note.text), "\n");
  }
  if (cautions > kCautionsShown) {
    absl::StrAppend(&text, "\nThe run has ",
                    Counted(static_cast<int64_t>(cautions - kCautionsShown), "more warning"),
                    ".\n");
  }
  return text + FoldedOutput(summary) + Footer(run);
}

}  // namespace fixrunner::cli
