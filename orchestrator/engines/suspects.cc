#include "orchestrator/engines/suspects.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/left_out.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/test_text.h"
#include "orchestrator/engines/definitions.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMostTestsFollowed = 3;
constexpr size_t kMostFrames = 4;
// Of a longer function or test, only the lines near a frame are taken.
constexpr size_t kLongestBody = 2000;
constexpr int kLinesAround = 10;

struct Frame {
  absl::string_view path;
  // From 1.
  int line = 0;
};

// Empty if the text is not that long.
absl::string_view LinesOf(absl::string_view text, int first, int last) {
  size_t begin = text.size();
  size_t end = 0;
  for (int line = 1; line <= last && end < text.size(); ++line) {
    if (line == std::max(first, 1)) begin = end;
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  }
  return text.substr(begin, end - std::min(begin, end));
}

bool Holds(absl::string_view whole, absl::string_view part) {
  return std::less_equal()(whole.data(), part.data()) &&
         std::less()(part.data(), whole.data() + whole.size());
}

class SuspectFinder {
 public:
  explicit SuspectFinder(const EngineContext& context) : context_(context) {
    for (const auto& [path, file] : context.source) {
      if (file.kind() != v1::FILE_KIND_SYMLINK && !IsEnvFile(path)) {
        by_name_.emplace(BaseName(path), path);
      }
    }
  }

  void FollowTest(const v1::TestResult& failure) {
    static const LazyRE2 kSubject = {R"(\b[Tt]est_?(\w+)|(\w+?)_?Tests?\b)"};
    std::vector<Frame> frames = FramesIn(failure.message(), /*is_report=*/false);
    const auto in_test = std::ranges::find_if(frames, [&](const Frame& frame) {
      return failure.file().empty() ? context_.is_protected(frame.path)
                                    : frame.path == failure.file();
    });
    const absl::string_view path = in_test == frames.end() ? Known(failure.file()) : in_test->path;
    if (!path.empty()) {
      v1::TestResult test = failure;
      test.set_file(std::string(path));
      const TestText found = FindTestText(context_.source, test);
      const bool is_whole = found.line > 0 && found.text.size() <= kLongestBody;
      AddTest(is_whole || in_test == frames.end() ? Place{path, found.text} : Around(*in_test));
    }
    terms_.AddText(failure.id(), 2);
    for (const Captures& match : EveryMatch(failure.id(), *kSubject)) {
      terms_.AddName(std::max(match[1], match[2]), 2);
    }
    AddFrames(frames);
  }

  void FollowOutput(absl::string_view output) {
    if (!has_frames_) AddFrames(FramesIn(output, /*is_report=*/false));
  }

  void FollowReport(absl::string_view text) {
    static const LazyRE2 kTitle = {R"(^(?s:.*?<report>)?\s*(.*))", RE2::Latin1};
    terms_.AddText(text, 1);
    if (const auto title = FirstMatch(text, *kTitle)) terms_.AddText((*title)[1], 2);
    AddFrames(FramesIn(text, /*is_report=*/true));
  }

  Leads Finish() {
    Leads leads = SearchCode(terms_, context_);
    leads.places.insert(leads.places.begin(), frames_.begin(), frames_.end());
    // Further tests are mostly like the first.
    if (!tests_.empty()) leads.places.insert(leads.places.begin(), tests_.front());
    return leads;
  }

 private:
  // The source's own copy of the path. Empty if no engine may see such a file.
  absl::string_view Known(absl::string_view path) const {
    const auto [first, last] = by_name_.equal_range(BaseName(path));
    const auto found = std::find_if(first, last, [&](auto& one) { return one.second == path; });
    return found == last ? "" : found->second;
  }

  // Empty if the name is of no one file of the source. A report's author may have it installed.
  absl::string_view Resolve(absl::string_view name, bool is_report) const {
    const bool is_installed = absl::StrContains(name, "/usr/") ||
                              std::ranges::any_of(dependency_paths_, [&](const std::string& part) {
                                return absl::StrContains(name, part);
                              });
    if (is_installed && !is_report) return "";
    // The name may begin with the workspace's folder, or lack a package's.
    std::string whole = "/" + std::string(name);
    for (const std::string& part : dependency_paths_) {
      if (const size_t at = whole.rfind(part); at != whole.npos)
        whole.erase(0, at + part.size() - 1);
    }
    absl::string_view longest_suffix;
    std::vector<absl::string_view> longer;
    const auto [first, last] = by_name_.equal_range(BaseName(whole));
    for (auto at = first; at != last; ++at) {
      const absl::string_view path = at->second;
      if (whole.ends_with("/" + std::string(path)) && path.size() > longest_suffix.size() &&
          (!is_installed || !FolderOf(path).empty())) {
        longest_suffix = path;
      }
      if (absl::EndsWith(path, whole)) longer.push_back(path);
    }
    return longest_suffix.empty() && longer.size() == 1 ? longer.front() : longest_suffix;
  }

  // Takes `src/a.ts:12`, `(/repo/src/a.ts:12:3)`, `File "src/a.py", line 12` and the like. The
  // innermost comes first.
  std::vector<Frame> FramesIn(absl::string_view text, bool is_report) {
    static const LazyRE2 kPlace = {R"(([\pL\pN_@+./-]+\.\w+)(?:(?::|\(|#L|", line )(\d{1,9}))?)"};
    std::vector<Frame> frames;
    for (const Captures& match : EveryMatch(text, *kPlace)) {
      Frame frame{Resolve(match[1], is_report)};
      if (frame.path.empty()) continue;
      if (absl::SimpleAtoi(match[2], &frame.line) && frame.line > 0) {
        frames.push_back(frame);
      } else if (is_report) {
        terms_.paths.insert(frame.path);
      }
    }
    if (!frames.empty() && absl::EndsWith(frames.front().path, ".py")) std::ranges::reverse(frames);
    return frames;
  }

  // The innermost definition that holds the line, or else the lines near it.
  Place Around(const Frame& frame) const {
    constexpr size_t kMostTried = 20;
    const absl::string_view text = TextOf(context_.source, frame.path);
    const absl::string_view line = LinesOf(text, frame.line, frame.line);
    const std::vector<absl::string_view> above =
        DefinitionsIn(text.substr(0, OffsetOf(line, text) + line.size()));
    for (const absl::string_view name :
         above | std::views::reverse | std::views::take(kMostTried)) {
      const absl::string_view body = BodyOf(name, text);
      if (Holds(body, line) && body.size() <= kLongestBody) return {frame.path, body, name};
    }
    return {frame.path, LinesOf(text, frame.line - kLinesAround, frame.line + kLinesAround)};
  }

  void AddFrames(const std::vector<Frame>& frames) {
    constexpr size_t kMostRead = 30;
    has_frames_ |= !frames.empty();
    for (const Frame& frame : frames | std::views::take(kMostRead)) {
      const absl::string_view line =
          LinesOf(TextOf(context_.source, frame.path), frame.line, frame.line);
      const auto has_it = [&](const Place& place) { return Holds(place.text, line); };
      if (line.empty()) continue;
      // A test names much, and the line that failed says which of it matters.
      terms_.AddText(line, 1.5);
      if (std::ranges::any_of(tests_, has_it) || std::ranges::any_of(frames_, has_it)) continue;
      if (context_.is_protected(frame.path)) {
        if (tests_.size() < kMostTestsFollowed) AddTest(Around(frame));
      } else if (frames_.size() < kMostFrames) {
        terms_.paths.insert(frame.path);
        frames_.push_back(Around(frame));
      }
    }
  }

  // A failed assertion's trace ends in the test, and never reaches the code that is wrong.
  void AddTest(const Place& test) {
    static const auto& import =
        *new RE2(R"((?m)^.*\b(?:)" +
                 absl::StrJoin(OfAllEcosystems(&Ecosystem::import_keywords), "|") + R"()\b.*$)");
    static const LazyRE2 kImportsPackage = {R"(\.\./?['"])"};
    tests_.push_back(test);
    if (terms_.like.empty()) terms_.like = test.path;
    terms_.AddText(test.text, 1);
    const absl::string_view name = BaseName(test.path).substr(0, BaseName(test.path).rfind('.'));
    for (const absl::string_view part : absl::StrSplit(name, absl::ByAnyChar("._"))) {
      if (!IsAmong(part, "test tests spec")) terms_.AddName(part, 1.5);
    }
    for (const Captures& match : EveryMatch(TextOf(context_.source, test.path), import)) {
      if (HasMatch(match[0], *kImportsPackage)) terms_.AddName("index", 0.5);
      for (const absl::string_view word :
           absl::StrSplit(match[0], absl::ByAnyChar(" \t\r\"'`/.,:;(){}<>"))) {
        terms_.AddName(word, 0.3);
      }
    }
  }

  const EngineContext& context_;
  const Words dependency_paths_ = OfAllEcosystems(&Ecosystem::dependency_paths);
  std::multimap<absl::string_view, absl::string_view> by_name_;
  std::vector<Place> tests_;
  std::vector<Place> frames_;
  bool has_frames_ = false;
  SearchTerms terms_;
};

}  // namespace

Leads FindSuspects(const Feedback& feedback, const EngineContext& context) {
  SuspectFinder finder(context);
  for (const v1::TestResult& failure : feedback.failures | std::views::take(kMostTestsFollowed)) {
    finder.FollowTest(failure);
  }
  finder.FollowOutput(feedback.output);
  finder.FollowReport(context.request.instruction());
  return finder.Finish();
}

}  // namespace fixrunner::orchestrator
