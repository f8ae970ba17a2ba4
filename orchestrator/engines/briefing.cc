#include "orchestrator/engines/briefing.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/left_out.h"
#include "common/text.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/engines/suspects.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxFailuresExplained = 10;
constexpr int kLinesAround = 30;
// Of the notices and tags that go with a piece.
constexpr size_t kFramingBytes = 100;
// A piece smaller than this says nothing.
constexpr size_t kSmallestPiece = 200;

size_t Less(size_t size, size_t taken) { return size - std::min(size, taken); }

// One item a line, as many as fit.
std::string Listed(const std::vector<std::string>& items, size_t budget) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (text.size() + items[i].size() + kFramingBytes > budget) {
      return absl::StrCat(text, "and ", items.size() - i, " more\n");
    }
    absl::StrAppend(&text, items[i], "\n");
  }
  return text;
}

std::string Failures(const Feedback& feedback, size_t budget) {
  if (feedback.is_hidden) return std::string(PromptText("hidden.md"));
  const std::vector<v1::TestResult>& failures = feedback.failures;
  const size_t explained = std::min(
      {failures.size(), kMaxFailuresExplained, std::max<size_t>(1, budget / (4 * kSmallestPiece))});
  std::string text;
  std::vector<std::string> others;
  for (size_t i = 0; i < failures.size(); ++i) {
    if (i >= explained) {
      others.push_back("FAILED " + failures[i].id());
      continue;
    }
    const std::string whole = absl::StrCat("FAILED ", failures[i].id(), "\n",
                                           absl::StripAsciiWhitespace(failures[i].message()));
    absl::StrAppend(&text, Clipped(whole, Less(budget * 2 / 3 / explained, kFramingBytes)), "\n\n");
  }
  text += Listed(others, Less(budget, text.size()) / 2);
  const size_t room = Less(budget, text.size() + 2 * kFramingBytes);
  if (feedback.output.empty() || room < kSmallestPiece) return text;
  // Beside the tests' own messages, the output mostly repeats them.
  const size_t share = failures.empty() ? room : std::min<size_t>(room, 4000);
  return absl::StrCat(text, "<output>\n", Clipped(feedback.output, share), "\n</output>\n");
}

// The whole file if it fits, and else the lines around those that are named.
std::string Excerpt(const Suspect& suspect, absl::string_view content, size_t budget) {
  const auto framed = [&](absl::string_view range, absl::string_view text) {
    return absl::StrCat("<file path=\"", suspect.path, "\"", range, ">\n", text, "\n</file>\n");
  };
  const size_t framing = suspect.path.size() + kFramingBytes;
  if (content.size() + framing <= budget) {
    return framed("", absl::StripTrailingAsciiWhitespace(content));
  }
  const std::vector<absl::string_view> lines = absl::StrSplit(content, '\n');
  std::string text;
  int64_t next = 1;
  for (const int64_t named : suspect.lines.empty() ? std::set{kLinesAround} : suspect.lines) {
    size_t room = Less(budget, text.size() + framing);
    int64_t first = named;
    int64_t last = named - 1;
    const auto takes = [&](int64_t line) {
      if (line < next || line > std::ssize(lines) || lines[line - 1].size() >= room) return false;
      room -= lines[line - 1].size() + 1;
      return true;
    };
    for (int i = 0; i < kLinesAround; ++i) {
      if (takes(last + 1)) ++last;
      if (takes(first - 1)) --first;
    }
    if (last < first) continue;
    text += framed(absl::StrCat(" lines=\"", first, "-", last, "\""),
                   absl::StrJoin(lines.begin() + first - 1, lines.begin() + last, "\n"));
    next = last + 1;
  }
  return text;
}

std::string Sources(const EngineContext& context, const Feedback& feedback, size_t budget) {
  std::vector<Suspect> suspects = FindSuspects(feedback, context);
  const auto content = [&](const Suspect& one) { return context.source.at(one.path).content(); };
  std::erase_if(suspects,
                [&](const Suspect& one) { return absl::StrContains(content(one), '\0'); });
  suspects.resize(std::min(suspects.size(), budget / (2 * kSmallestPiece)));
  // The small ones go first, and leave what they do not need to the large.
  std::ranges::stable_sort(suspects, {}, [&](const Suspect& one) { return content(one).size(); });
  std::string text;
  for (size_t i = 0; i < suspects.size(); ++i) {
    const size_t share = Less(budget, text.size()) / (suspects.size() - i);
    text += Excerpt(suspects[i], ToValidUtf8(content(suspects[i])), share);
  }
  return text.empty() ? "The failures name no file.\n" : text;
}

// As it is typed at the repository's root.
std::string ShellLine(const v1::Argv& argv, const std::string& directory) {
  const auto quote = [](std::string* out, const std::string& word) { *out += ShellQuoted(word); };
  return absl::StrCat(directory.empty() ? "" : "cd " + ShellQuoted(directory) + " && ",
                      absl::StrJoin(argv.words(), " ", quote));
}

}  // namespace

std::string ListedPaths(const std::vector<std::string>& paths, size_t budget) {
  std::vector<std::string> lines;
  for (const int depth : {1000, 3, 2, 1}) {
    std::map<std::string, int64_t> counts;
    for (const std::string& path : paths) {
      const std::vector<absl::string_view> parts =
          absl::StrSplit(path, absl::MaxSplits('/', depth));
      const bool folds = std::ssize(parts) > depth;
      ++counts[path.substr(0, path.size() - (folds ? parts.back().size() : 0))];
    }
    lines.clear();
    size_t size = kFramingBytes;
    for (const auto& [name, count] : counts) {
      lines.push_back(name.back() == '/' ? absl::StrCat(name, " (", Counted(count, "file"), ")")
                                         : name);
      size += lines.back().size() + 1;
    }
    if (size <= budget) break;
  }
  return Listed(lines, budget);
}

std::string Clipped(absl::string_view text, size_t bytes) {
  CappedLog log(bytes);
  log.Append(text);
  return log.Text();
}

std::string DescribeTask(const EngineContext& context, const Feedback& feedback, size_t budget) {
  const v1::RunRequest& request = context.request;
  std::vector<std::string> editable;
  std::vector<std::string> locked;
  std::vector<std::string> withheld;
  for (const auto& [path, file] : context.source) {
    (IsEnvFile(path) ? withheld : context.is_protected(path) ? locked : editable).push_back(path);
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
  const std::string protected_paths = ListedPaths(locked, budget / 10);
  const std::string files = ListedPaths(editable, budget * 3 / 20);
  const std::string sources = Sources(
      context, feedback, Less(budget, failures.size() + protected_paths.size() + files.size()));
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
