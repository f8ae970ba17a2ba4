#include "orchestrator/engines/briefing.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/left_out.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/engines/path_lists.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/engines/suspects.h"
#include "orchestrator/engines/test_output.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Every later request pays for these bytes again, so a larger window does not raise them.
constexpr size_t kMaxTaskBytes = 8000;
constexpr size_t kMaxFailuresBytes = 5000;
constexpr size_t kMaxFailuresExplained = 3;
// Of the notices and tags that go with a piece.
constexpr size_t kFramingBytes = 100;
// A piece smaller than this says nothing.
constexpr size_t kSmallestPiece = 200;
// A file that is no larger is shown whole.
constexpr size_t kSmallFile = 600;

size_t Less(size_t size, size_t taken) { return size - std::min(size, taken); }

// Then the command's output would only repeat it.
bool ExplainsItself(const v1::TestResult& failure) {
  // Such as Node's "test failed", or only our own note.
  static const LazyRE2 kSaysNothing = {
      R"(^(It passed before.*)?\s*$|(?i)\b(failed|exit\w*( \w+)* \d+)\W*$)", RE2::Latin1};
  return failure.status() == v1::TestResult::STATUS_FAILED &&
         (failure.message().size() >= kSmallestPiece ||
          !HasMatch(failure.message(), *kSaysNothing));
}

// pytest first quotes the whole test, down to the line that it marks.
absl::string_view PointOf(absl::string_view message) {
  const size_t marked = message.find("\n>   ");
  return marked == message.npos ? message : message.substr(marked + 1);
}

std::string Failures(const Feedback& feedback, size_t budget) {
  if (feedback.is_hidden) return std::string(PromptText("hidden.md"));
  budget = std::min(budget, kMaxFailuresBytes);
  const std::vector<v1::TestResult>& failures = feedback.failures;
  const size_t most = std::clamp<size_t>(budget / (4 * kSmallestPiece), 1, kMaxFailuresExplained);
  std::vector<const v1::TestResult*> explained;
  std::vector<std::string> others;
  std::set<absl::string_view> openings;
  for (const v1::TestResult& failure : failures) {
    const absl::string_view opening = PointOf(failure.message()).substr(0, kFramingBytes);
    if (explained.size() < most && openings.insert(opening).second) {
      explained.push_back(&failure);
    } else {
      others.push_back("FAILED " + failure.id());
    }
  }
  bool needs_output = explained.empty();
  std::string text;
  for (const v1::TestResult* failure : explained) {
    const size_t share = Less(budget * 3 / 4 / explained.size(), kFramingBytes);
    const std::string heading = absl::StrCat("FAILED ", Shortened(failure->id(), share), "\n");
    absl::StrAppend(&text, heading,
                    FailuresFirst(PointOf(failure->message()), Less(share, heading.size())),
                    "\n\n");
    needs_output |= !ExplainsItself(*failure);
  }
  text += Listed(others, std::min(budget / 4, Less(budget, text.size())));
  const size_t room = Less(budget, text.size() + 2 * kFramingBytes);
  if (!needs_output || feedback.output.empty() || room < kSmallestPiece) return text;
  return absl::StrCat(text, "<output>\n", FailuresFirst(feedback.output, room), "\n</output>\n");
}

// Such as `12-30`.
std::string RangeOf(absl::string_view lines, absl::string_view file) {
  const int64_t first = 1 + std::ranges::count(file.substr(0, OffsetOf(lines, file)), '\n');
  const int64_t others = std::ranges::count(lines.substr(0, lines.size() - 1), '\n');
  return absl::StrCat(first, "-", first + others);
}

bool Overlap(const Place& a, const Place& b) {
  return a.path == b.path && a.text.data() < b.text.data() + b.text.size() &&
         b.text.data() < a.text.data() + a.text.size();
}

// The places that fit, and where the others are.
std::string Sources(const Leads& leads, const Tree& source, size_t budget) {
  const size_t room = budget * 5 / 6;
  std::string text;
  std::vector<Place> shown;
  std::vector<std::string> further;
  std::set<absl::string_view> named;
  for (Place place : leads.places) {
    const absl::string_view file = TextOf(source, place.path);
    if (file.size() <= kSmallFile) place.text = file;
    if (place.text.empty() || absl::StrContains(place.text, '\0') ||
        std::ranges::any_of(shown, std::bind_front(Overlap, place))) {
      continue;
    }
    named.insert(place.path);
    const std::string range = RangeOf(place.text, file);
    const std::string piece =
        absl::StrCat("<file path=\"", place.path, "\" lines=\"", range, "\">\n",
                     absl::StripTrailingAsciiWhitespace(place.text), "\n</file>\n");
    if (piece.size() <= std::min(room * 4 / 5, Less(room, text.size()))) {
      text += piece;
      shown.push_back(place);
    } else {
      further.push_back(
          absl::StrCat(place.path, ":", range, place.name.empty() ? "" : " ", place.name));
    }
  }
  for (const auto* paths : {&leads.files, &leads.tests}) {
    for (const absl::string_view path : *paths) {
      if (named.insert(path).second) further.emplace_back(path);
    }
  }
  if (further.empty()) return text.empty() ? "Nothing points to a file yet.\n" : text;
  return absl::StrCat(text, "Worth a look, the likeliest first:\n", Listed(further, budget / 6));
}

// Folders are opened for the leads first, and then for the project's own code from the top down.
std::string MapOf(PathList editable, const PathList& locked, const Leads& leads, size_t budget) {
  PathList all = editable;
  all.insert(all.end(), locked.begin(), locked.end());
  std::erase_if(editable, IsPeripheral);
  std::ranges::stable_sort(editable, {},
                           [](absl::string_view path) { return std::ranges::count(path, '/'); });
  editable.insert(editable.begin(), leads.files.begin(), leads.files.end());
  return MapOfFolders(all, editable, budget);
}

// As it is typed at the repository's root.
std::string ShellLine(const v1::Argv& argv, const std::string& directory) {
  const auto quote = [](std::string* out, const std::string& word) { *out += ShellQuoted(word); };
  return absl::StrCat(directory.empty() ? "" : "cd " + ShellQuoted(directory) + " && ",
                      absl::StrJoin(argv.words(), " ", quote));
}

}  // namespace

std::string DescribeTask(const EngineContext& context, const Feedback& feedback, size_t budget) {
  const v1::RunRequest& request = context.request;
  budget = std::min(budget, kMaxTaskBytes);
  PathList editable;
  PathList locked;
  std::vector<std::string> withheld;
  for (const auto& [path, file] : context.source) {
    if (IsEnvFile(path)) {
      withheld.push_back(path);
    } else {
      (context.is_protected(path) ? locked : editable).push_back(path);
    }
  }
  std::string failures = Failures(feedback, budget * 3 / 10);
  if (!context.earlier.empty()) {
    failures.insert(
        0, absl::StrReplaceAll(PromptText("resumed.md"), {{"{verdict}", feedback.verdict}}));
  }
  if (!withheld.empty()) {
    failures.insert(
        0, absl::StrReplaceAll(PromptText("env_files.md"), {{"{paths}", NameSome(withheld)}}));
  }
  const std::string protected_paths = ListedGlobs(locked, editable, budget / 20);
  const Leads leads = FindSuspects(feedback, context);
  const std::string files = MapOf(editable, locked, leads, budget / 8);
  const std::string sources = Sources(leads, context.source, budget / 2);
  const bool reproduces = context.phase == EnginePhase::kReproduce;
  const char* const heading = reproduces ? "Tests and their settings:\n" : "Protected:\n";
  const bool builds =
      request.run_build_after_tests_pass() && !request.commands().build().words().empty();
  return ToValidUtf8(absl::StrReplaceAll(
      PromptText(reproduces ? "reproduce_task.md" : "task.md"),
      {{"{instruction}",
        request.instruction().empty() ? "Make the failing tests pass." : request.instruction()},
       {"{test_command}", ShellLine(request.commands().test(), request.directory())},
       {"{build_command}", builds ? "The build must succeed too: " +
                                        ShellLine(request.commands().build(), request.directory()) +
                                        "\n"
                                  : ""},
       {"{failures}", failures},
       {"{protected}", protected_paths.empty() ? "" : heading + protected_paths},
       {"{sources}", sources},
       {"{files}", files}}));
}

std::string DescribeTests(const Feedback& result, size_t budget) {
  return ToValidUtf8(absl::StripTrailingAsciiWhitespace(
      absl::StrCat(result.verdict, "\n", Failures(result, budget))));
}

std::string DescribeFeedback(const Feedback& feedback, size_t budget) {
  const std::string set_aside =
      feedback.set_aside.empty() ? ""
                                 : absl::StrReplaceAll(PromptText("set_aside.md"),
                                                       {{"{paths}", NameSome(feedback.set_aside)}});
  return ToValidUtf8(
      absl::StrReplaceAll(PromptText("feedback.md"), {{"{verdict}", feedback.verdict},
                                                      {"{set_aside}", set_aside},
                                                      {"{failures}", Failures(feedback, budget)}}));
}

}  // namespace fixrunner::orchestrator
