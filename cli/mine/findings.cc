#include "cli/mine/findings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/mine/mined_folder.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

struct Mark {
  const char* key;
  const char* text;
};
constexpr Mark kMarks[] = {
    {"newNames", "the tests use a name that only the fix brings, and the instruction lacks"},
    {"untested", "the tests still pass with a part of the fix undone"},
    {"manifests", "the commit edits a manifest, which comes with the hidden tests"},
    {"shortInstruction", "the instruction is only a few words"},
    {"flaky", "some tests are flaky, and were left out of the lists"},
    {"exitCodeOnly", "the test command gives no results for single tests"},
};

// By Ending.
constexpr const char* kEndingKeys[] = {"enough", "history",  "shallow",
                                       "since",  "failures", "stopped"};

bool HasMark(const Row& row, const Mark& mark) {
  return row.contains("marks") && row["marks"].contains(mark.key);
}

int64_t CountMarked(const Findings& findings, const Mark& mark) {
  return std::ranges::count_if(findings.rows, [&](const Row& row) { return HasMark(row, mark); });
}

int64_t CountIn(const Findings& findings, absl::string_view state) {
  return std::ranges::count(findings.outcomes, state, &Outcome::state);
}

struct Effort {
  explicit Effort(const Findings& findings) {
    for (const Outcome& outcome : findings.outcomes) {
      checked += outcome.runs.empty() ? 0 : 1;
      runs += std::ssize(outcome.runs);
      installs.insert(outcome.installs.begin(), outcome.installs.end());
    }
  }

  int64_t checked = 0;
  int64_t runs = 0;
  std::set<std::string> installs;
};

std::string TaskLine(const Row& row, Style style) {
  constexpr size_t kShownBytes = 60;
  const std::string instruction = TextIn(row, "instruction");
  std::string marks;
  for (const Mark& mark : kMarks) {
    if (HasMark(row, mark)) absl::StrAppend(&marks, marks.empty() ? "" : ", ", mark.key);
  }
  return absl::StrCat(
      "  ", PrintableLine(TextIn(row, "id")), "  ",
      PrintableLine(Shortened(instruction.substr(0, instruction.find('\n')), kShownBytes)),
      marks.empty() ? "" : "  " + style.Paint(Tone::kCaution, "[" + marks + "]"), "\n");
}

std::string EndingText(const Findings& findings) {
  switch (findings.ending) {
    case Ending::kEnough:
      return "";
    case Ending::kHistory:
      return "The history has no more commits.\n";
    case Ending::kShallow:
      return absl::StrCat("This shallow clone has no more commits. ", kHowToUnshallow, ".\n");
    case Ending::kSince:
      return "The other commits are from before --since.\n";
    case Ending::kFailures:
      return "It stopped because one commit after another could not be installed or run. The same "
             "command goes on with older ones, and with --retry it checks these again.\n";
    case Ending::kStopped:
      return "It was stopped. The same command goes on from here.\n";
  }
  return "";
}

std::string Section(absl::string_view title, const std::string& lines, Style style) {
  return lines.empty() ? "" : absl::StrCat(style.Paint(Tone::kStrong, title), "\n", lines, "\n");
}

}  // namespace

std::string OutcomeLine(const Outcome& outcome, Style style) {
  constexpr size_t kIdBytes = 10;
  constexpr size_t kMessageBytes = 200;
  const Reason* reason = outcome.reason();
  const std::string start = absl::StrCat(outcome.commit.substr(0, kIdBytes), "  ",
                                         reason == nullptr ? style.Paint(Tone::kGood, "fixed  ")
                                                           : style.Paint(Tone::kQuiet, "dropped"),
                                         "  ", PrintableLine(outcome.subject), "\n");
  if (reason == nullptr) return start;
  const bool may_surprise = reason->lasting == Lasting::kUntilRetry && !outcome.message.empty();
  return absl::StrCat(
      start, std::string(kIdBytes + 2, ' '), reason->text, " (run ", ShortId(outcome.runs.back()),
      ")", may_surprise ? ": " + PrintableLine(Shortened(outcome.message, kMessageBytes)) : "",
      "\n");
}

std::string FindingsText(const Findings& findings, Style style) {
  const bool is_dry = findings.suite.empty();
  std::string tasks;
  for (const Row& row : findings.rows) tasks += TaskLine(row, style);
  std::string marked;
  for (const Mark& mark : kMarks) {
    const int64_t count = CountMarked(findings, mark);
    if (count > 0) absl::StrAppendFormat(&marked, "%5d  %s: %s\n", count, mark.key, mark.text);
  }
  std::string dropped;
  for (const Reason& reason : kReasons) {
    const int64_t count = CountIn(findings, reason.key);
    if (count > 0) absl::StrAppendFormat(&dropped, "%5d  %s\n", count, reason.text);
  }
  std::string text = Section(is_dry ? "To be checked" : "Tasks", tasks, style) +
                     Section("Marked", marked, style) + Section("Dropped", dropped, style);
  const std::string commits = Counted(std::ssize(findings.outcomes), "commit");
  if (is_dry) {
    return absl::StrCat(text, findings.rows.size(), " of ", commits, " would be checked.\n",
                        EndingText(findings));
  }
  const Effort effort(findings);
  const int64_t pending = CountIn(findings, kPending);
  absl::StrAppend(&text, style.Paint(Tone::kStrong, Counted(std::ssize(findings.rows), "task")),
                  pending == 0 ? "" : absl::StrCat(", and ", pending, " still to be tried,"),
                  " from ", commits, ", of which ", effort.checked, " had a check. That took ",
                  Counted(effort.runs, "run"), " and ",
                  Counted(std::ssize(effort.installs), "install"), ".\n", EndingText(findings));
  if (findings.rows.empty()) return text;
  return absl::StrCat(text, "Next: fixrunner eval ", ShellWord(findings.suite), " --agent NAME\n");
}

std::string FindingsJson(const Findings& findings) {
  const Effort effort(findings);
  Row json = {{"suite", findings.suite.empty() ? Row() : Row(findings.suite)},
              {"ending", kEndingKeys[static_cast<size_t>(findings.ending)]},
              {"checked", effort.checked},
              {"runs", effort.runs},
              {"installs", effort.installs.size()},
              {"marked", Row::object()},
              {"dropped", Row::object()},
              {"tasks", Row::array()},
              {"commits", Row::array()}};
  for (const Mark& mark : kMarks) {
    if (const int64_t count = CountMarked(findings, mark)) json["marked"][mark.key] = count;
  }
  for (const Reason& reason : kReasons) {
    const int64_t count = CountIn(findings, reason.key);
    if (count > 0) json["dropped"][std::string(reason.key)] = count;
  }
  for (const Row& row : findings.rows) {
    Row& task = json["tasks"].emplace_back();
    for (const char* key : {"id", "commit", "instruction", "fixLines", "marks"}) {
      task[key] = row.value(key, Row());
    }
  }
  for (const Outcome& outcome : findings.outcomes) {
    json["commits"].push_back({{"commit", outcome.commit},
                               {"state", outcome.state},
                               {"subject", outcome.subject},
                               {"message", outcome.message},
                               {"runs", outcome.runs}});
  }
  return PrintableJson(json.dump(2, ' ', false, Row::error_handler_t::replace)) + "\n";
}

}  // namespace fixrunner::cli
