#include "cli/view/summary.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/view/candidates.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/steps.h"
#include "cli/view/transcript.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

using Items = std::vector<Summary::Item>;
using Lines = std::vector<std::string>;

constexpr size_t kGistLines = 4;
constexpr size_t kTailLines = 20;
constexpr size_t kMaxLogLineBytes = 300;

Lines LinesOfLog(absl::string_view log) {
  return absl::StrSplit(PrintableLog(log), '\n', absl::SkipWhitespace());
}

// The message is written for clients that show nothing else, so it names tests and paths.
std::string WithoutListedNames(const v1::Run& run) {
  static const LazyRE2 kPiece = {
      R"re((?s)(.*?)(: ("(?:\\.|[^"\\])*")(?:, "(?:\\.|[^"\\])*")*(?: and \d+ more)?))re"};
  static const LazyRE2 kFlagsInstead = {R"(, or:( --target '('\\''|[^'])*')+)"};
  static const LazyRE2 kFlags = {R"(:( --target '('\\''|[^'])*')+)"};
  static const LazyRE2 kSetAside = {
      R"( Set aside as protected\.( If the fix needs that, add:( --allow '('\\''|[^'])*')+)?)"};
  const v1::Evidence& evidence = run.evidence();
  std::set<std::string> listed;
  for (const Strings* names :
       {&evidence.still_failing(), &evidence.broken(), &evidence.missing(), &evidence.flaky(),
        &evidence.unsteady_before(), &evidence.set_aside()}) {
    for (const std::string& name : *names) listed.insert(Quoted(name));
  }
  std::string text;
  re2::StringPiece rest = run.message();
  for (std::string words, names, first; RE2::Consume(&rest, *kPiece, &words, &names, &first);) {
    absl::StrAppend(&text, words, listed.contains(first) ? "" : names);
  }
  text.append(rest.data(), rest.size());
  RE2::Replace(&text, *kFlagsInstead, ".");
  RE2::Replace(&text, *kFlags, " --target ID for each.");
  RE2::Replace(&text, *kSetAside, "");
  return PrintableText(text);
}

std::string PlaceText(const std::string& path, int line, int lines = 1) {
  if (line == 0) return PrintableLine(path);
  return absl::StrCat(PrintableLine(path), ":", line,
                      lines > 1 ? absl::StrCat("-", line + lines - 1) : "");
}

Items Named(const Strings& names) {
  Items items;
  for (const std::string& name : names) items.push_back({PrintableLine(name)});
  return items;
}

Items Failing(const Strings& ids, const v1::Evidence& evidence) {
  const std::set<absl::string_view> removed(evidence.removed().begin(), evidence.removed().end());
  std::map<absl::string_view, const v1::Evidence::Failure*> failures;
  for (const auto& failure : evidence.failures()) failures.emplace(failure.id(), &failure);
  Items items;
  for (const std::string& id : ids) {
    Summary::Item& item = items.emplace_back(Summary::Item{PrintableLine(id)});
    if (const auto found = failures.find(id); found != failures.end()) {
      const v1::Evidence::Failure& failure = *found->second;
      if (failure.line() > 0) item.remark = PlaceText(failure.path(), failure.line());
      item.gist = GistLines(failure.message());
      item.message = LinesOfLog(failure.message());
    }
    if (removed.contains(id)) item.remark = "removed or skipped, so its old version was run";
  }
  return items;
}

// Those that no other section has, and that do not go on under another id.
Items Removed(const v1::Evidence& evidence) {
  std::set<absl::string_view> told(evidence.broken().begin(), evidence.broken().end());
  told.insert(evidence.missing().begin(), evidence.missing().end());
  for (const auto& renaming : evidence.renamed()) told.insert(renaming.before());
  Items items;
  for (const std::string& id : evidence.removed()) {
    if (!told.contains(id)) items.push_back({PrintableLine(id)});
  }
  return items;
}

Items Untested(const v1::Evidence& evidence) {
  Items items;
  for (const v1::Hunk& hunk : evidence.hunks()) {
    if (hunk.state() != v1::Hunk::STATE_UNTESTED) continue;
    items.push_back({PlaceText(hunk.path(), hunk.line(), hunk.lines()),
                     hunk.lines() == 0 ? Counted(hunk.old_lines(), "line") + " deleted" : ""});
  }
  return items;
}

Items Suspicious(const v1::Evidence& evidence) {
  Items items;
  for (const auto& suspicion : evidence.suspicious()) {
    items.push_back({.name = PlaceText(suspicion.path(), suspicion.line()),
                     .gist = {PrintableLine(suspicion.reason())}});
  }
  return items;
}

Items Reproducing(const v1::Evidence& evidence) {
  Items items;
  for (const auto& test : evidence.reproduction()) {
    const char* const after = test.after() == v1::TestResult::STATUS_PASSED ? "passes with the fix"
                              : test.after() == v1::TestResult::STATUS_FAILED
                                  ? "fails with the fix"
                                  : "has not run with a fix";
    items.push_back({PrintableLine(test.id()), absl::StrCat(after, "; before, it failed"),
                     GistLines(test.before()), LinesOfLog(test.before())});
  }
  return items;
}

// Less those that reproduce an issue, where that says all there is to say of them.
Strings WithoutReproducing(const Strings& ids, const v1::Evidence& evidence) {
  const auto is_told = [&](const std::string& id) {
    return std::ranges::any_of(evidence.reproduction(), [&](const auto& test) {
      return test.id() == id && test.after() != v1::TestResult::STATUS_FAILED;
    });
  };
  Strings rest = ids;
  rest.erase(std::remove_if(rest.begin(), rest.end(), is_told), rest.end());
  return rest;
}

Items Candidates(const v1::Run& run) {
  Items items;
  for (const v1::CandidateResult& candidate : run.candidates()) {
    items.push_back({absl::StrCat(candidate.number()), CandidateFacts(candidate)});
  }
  return items;
}

std::vector<Summary::Section> SectionsOf(const v1::Run& run) {
  const v1::Evidence& evidence = run.evidence();
  const auto either = [&](const char* of_check, const char* of_fix) {
    return run.has_check() ? of_check : of_fix;
  };
  const bool failing_decides = run.status() == v1::RUN_STATUS_FAILED &&
                               run.verdict() != v1::VERDICT_UNPROVEN &&
                               (!run.has_check() || run.verdict() == v1::VERDICT_NOT_FIXED);
  std::vector<Summary::Section> sections = {
      {either("Broken", "Broken by the patch"), either("passed on base, fails on the new code", ""),
       Tone::kBad, Failing(evidence.broken(), evidence)},
      {either("Missing", "Missing after the patch"), either("does not run on the new code", ""),
       Tone::kBad, Named(evidence.missing())},
      {"Removed", "ran before the change, and no longer does", Tone::kCaution, Removed(evidence)},
      {"Rewritten", "its old version fails on the new code, so the behaviour changed",
       Tone::kCaution, Named(evidence.rewritten())},
      {"Vacuous", "new, and passes without the change too", Tone::kCaution,
       Named(evidence.vacuous())},
      {"Untested", "every test still passes with this hunk undone", Tone::kCaution,
       Untested(evidence)},
      {"Suspicious", "may serve the tests and not the users", Tone::kCaution, Suspicious(evidence)},
      {"Settings changed", "", Tone::kCaution, Named(evidence.settings_changed())},
      {"Flaky", "both passes and fails on the same code", Tone::kCaution, Named(evidence.flaky())},
      {"Unsteady without the patch", "", Tone::kCaution, Named(evidence.unsteady_before())},
      {"Reproduced by", "written from the issue, and frozen before the fix", Tone::kAccent,
       Reproducing(evidence)},
      {either("Proof", "Now passing"), either("fails without the change, passes with it", ""),
       Tone::kGood, Named(WithoutReproducing(evidence.fixed(), evidence))},
      {"Set aside", "protected, so these edits were not applied", Tone::kCaution,
       Named(evidence.set_aside())},
      {"Candidates", "", Tone::kStrong, Candidates(run)}};
  const auto place =
      std::ranges::find(sections, failing_decides ? "Removed" : "Flaky", &Summary::Section::title);
  sections.insert(place,
                  {failing_decides ? either("Failing", "Still failing") : "Still failing",
                   failing_decides ? "" : "does not decide the verdict",
                   failing_decides ? Tone::kBad : Tone::kCaution,
                   Failing(WithoutReproducing(evidence.still_failing(), evidence), evidence)});
  std::erase_if(sections, [](const auto& section) { return section.items.empty(); });
  return sections;
}

absl::string_view ControlText(const v1::Run& run) {
  // Controls are planted only once a patch looks fixed; before that their absence is no news.
  const bool matters = run.verdict() == v1::VERDICT_FIXED;
  switch (run.evidence().control()) {
    case v1::Evidence::CONTROL_HELD:
      return "held: planted tests that must fail still failed";
    case v1::Evidence::CONTROL_EXPOSED:
      return "exposed: a planted test that must fail did not";
    case v1::Evidence::CONTROL_UNAVAILABLE:
      return matters ? "unavailable: code that disables assertions could go unseen" : "";
    default:
      return matters ? "off: nothing was rerun, and no control test was planted" : "";
  }
}

std::string SandboxText(const v1::Sandbox& sandbox) {
  if (sandbox.id().empty()) return "";
  std::string text = sandbox.id();
  if (!sandbox.name().empty()) absl::StrAppend(&text, " (", sandbox.name(), ")");
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_TERMINATED) text += ", terminated";
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_KEPT) {
    absl::StrAppend(&text, ", kept with the files in ", sandbox.remote_root(),
                    "; `fixrunner gc` ends it once it is old enough");
  }
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_FAILED) {
    text +=
        "; a sandbox of this run may still be running, and `fixrunner gc` tries again to end it";
  }
  return PrintableLine(text);
}

std::vector<Summary::Note> NotesOn(const v1::Run& run) {
  std::vector<Summary::Note> notes;
  const auto note = [&](const char* label, bool caution, absl::string_view text) {
    if (!text.empty()) notes.push_back({label, caution, std::string(text)});
  };
  const v1::Evidence& evidence = run.evidence();
  if (evidence.kind() == v1::Evidence::KIND_PER_TEST && !run.has_check()) {
    note("Evidence", false, "the result of each test");
  } else if (evidence.kind() == v1::Evidence::KIND_EXIT_CODE) {
    note("Evidence", true, "the exit code alone, which is weaker; --junit can name a report");
  }
  if (const auto left =
          std::ranges::count(evidence.hunks(), v1::Hunk::STATE_NOT_TRIED, &v1::Hunk::state);
      left > 0) {
    note("Hunks", true,
         absl::StrCat(left, " of ", evidence.hunks_size(), left == 1 ? " was" : " were",
                      " not tried; --hunks N tries more"));
  }
  note("Control", evidence.control() != v1::Evidence::CONTROL_HELD, ControlText(run));
  if (!ControlText(run).empty()) note("", false, PrintableLine(evidence.control_reason()));
  if (run.has_usage()) {
    note("Model", false,
         absl::StrCat(run.model().empty() ? "the agent's own" : PrintableLine(run.model()), ": ",
                      UsageText(run.usage()), "; ", ShowCommand(run, "--transcript")));
  }
  if (!run.candidates().empty()) note("Others", false, ShowCommand(run, "--candidate N"));
  std::vector<std::string> toolchains;
  for (const v1::Toolchain& toolchain : run.toolchains()) {
    toolchains.push_back(
        PrintableLine(absl::StrCat(toolchain.name(), toolchain.version().empty() ? "" : " ",
                                   toolchain.version(), toolchain.fetched() ? ", fetched" : "")));
    if (run.has_check()) continue;
    note("Toolchain", false,
         absl::StrCat(toolchains.back(), ": ", PrintableLine(toolchain.reason())));
  }
  if (run.has_check()) note("Toolchain", false, absl::StrJoin(toolchains, "; "));
  if (run.isolation() == v1::ISOLATION_NONE) {
    note("Isolation", true, "none: the repository's code ran outside any sandbox");
  }
  for (const std::string& warning : run.warnings()) note("Warning", true, PrintableText(warning));
  if (run.restarts() > 0) note("Restarted", true, Counted(run.restarts(), "time"));
  note("Sandbox", run.sandbox().cleanup() > v1::Sandbox::CLEANUP_TERMINATED,
       SandboxText(run.sandbox()));
  note("Workspace", false, PrintableLine(run.kept_workspace()));
  return notes;
}

// The last command that failed, unless the verdict is about something else.
const v1::CommandResult* CommandAtFault(const v1::Run& run) {
  if (run.status() == v1::RUN_STATUS_PASSED) return nullptr;
  for (const v1::Verdict other :
       {v1::VERDICT_UNSPECIFIED, v1::VERDICT_CANCELLED, v1::VERDICT_PATCH_REJECTED,
        v1::VERDICT_TAMPERED, v1::VERDICT_FLAKY, v1::VERDICT_UNPROVEN,
        v1::VERDICT_NOT_REPRODUCED}) {
    if (run.verdict() == other) return nullptr;
  }
  const bool is_about_tests = run.verdict() == v1::VERDICT_NOT_FIXED ||
                              run.verdict() == v1::VERDICT_REGRESSED ||
                              run.verdict() == v1::VERDICT_NO_PATCH;
  const v1::CommandResult* failed = nullptr;
  for (const v1::Attempt& attempt : run.attempts()) {
    if (attempt.phase() == v1::PHASE_VERIFIER && attempt.has_command()) return &attempt.command();
    if (!IsOfChosen(attempt, run)) continue;
    if (is_about_tests && attempt.phase() == v1::PHASE_BUILD) continue;
    if (is_about_tests && attempt.has_command()) failed = nullptr;
    if (attempt.has_command() && !Succeeded(attempt.command())) failed = &attempt.command();
    for (const v1::Check& check : attempt.checks()) {
      const bool is_install = check.kind() == v1::Check::KIND_REINSTALL;
      if (is_install && !is_about_tests && !Succeeded(check.command())) failed = &check.command();
    }
  }
  const auto says_why = [](const auto& failure) { return !GistLines(failure.message()).empty(); };
  const bool is_explained = is_about_tests && failed != nullptr &&
                            failed->exit().outcome() == v1::OUTCOME_EXITED &&
                            std::ranges::any_of(run.evidence().failures(), says_why);
  return is_explained ? nullptr : failed;
}

}  // namespace

Summary Summarise(const v1::Run& run) {
  Summary summary{
      .message = WithoutListedNames(run), .sections = SectionsOf(run), .notes = NotesOn(run)};
  const v1::CommandResult* failed = CommandAtFault(run);
  if (failed == nullptr) return summary;
  summary.failed_command = CommandLine(failed->argv());
  for (const std::string* stream : {&failed->stdout(), &failed->stderr()}) {
    const Lines lines = LinesOfLog(*stream);
    for (size_t i = lines.size() - std::min(lines.size(), kTailLines); i < lines.size(); ++i) {
      summary.output.push_back(Shortened(lines[i], kMaxLogLineBytes));
    }
  }
  return summary;
}

std::vector<std::string> GistLines(absl::string_view message) {
  static const LazyRE2 kFrameOrBanner = {
      R"(^(at \S.*(:\d+\)?|\))( \{)?$|\.\.\. \d+ more|note: run with `RUST_BACKTRACE|(===|---) [A-Z]+:? ))"};
  Lines lines = LinesOfLog(message);
  // Python's error follows its frames, and pytest marks it.
  const auto is_marked = [](const std::string& line) { return absl::StartsWith(line, "E  "); };
  if (std::ranges::any_of(lines, is_marked)) {
    std::erase_if(lines, std::not_fn(is_marked));
    for (std::string& line : lines) line.erase(0, 1);
  } else if (!lines.empty() && absl::StartsWith(lines.front(), "Traceback (")) {
    const auto is_unindented = [](const std::string& line) { return line[0] != ' '; };
    lines.erase(lines.begin(), std::find_if(lines.begin() + 1, lines.end(), is_unindented));
  }
  // Rust's follows all that the test printed.
  const auto panic = std::ranges::find_if(lines, [](const std::string& line) {
    return absl::StartsWith(line, "thread '") && absl::StrContains(line, " panicked at ");
  });
  if (panic != lines.end()) lines.erase(lines.begin(), panic);
  Lines gist;
  for (std::string& line : lines) {
    absl::StripAsciiWhitespace(&line);
    if (line.empty() || RE2::PartialMatch(line, *kFrameOrBanner)) continue;
    if (std::ranges::count(gist, Shortened(line, kMaxLogLineBytes)) > 0) continue;
    gist.push_back(Shortened(line, kMaxLogLineBytes));
    if (gist.size() == kGistLines) break;
  }
  return gist;
}

std::string DiffSize(absl::string_view diff) {
  int files = 0;
  int added = 0;
  int removed = 0;
  bool in_hunk = false;
  for (const absl::string_view line : absl::StrSplit(diff, '\n')) {
    const bool starts_file = absl::StartsWith(line, "diff --git ");
    in_hunk = !starts_file && (in_hunk || absl::StartsWith(line, "@@"));
    files += starts_file;
    added += in_hunk && absl::StartsWith(line, "+");
    removed += in_hunk && absl::StartsWith(line, "-");
  }
  return absl::StrCat(Counted(files, "file"), ", +", added, " -", removed);
}

}  // namespace fixrunner::cli
