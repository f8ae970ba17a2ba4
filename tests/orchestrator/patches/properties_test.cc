#include <rapidcheck.h>

#include <sstream>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/relative_path.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/patches/format_diff.h"
#include "orchestrator/trees/tree_paths.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

// With a fixed seed, unless RC_PARAMS gives another, as in RC_PARAMS="seed=7 max_success=5000".
void Check(int cases, const std::function<void()>& property) {
  rc::detail::TestParams params{.seed = 1, .maxSuccess = cases};
  if (std::getenv("RC_PARAMS") != nullptr) params = rc::detail::configuration().testParams;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

size_t Below(size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, limit)); }
const std::string& OneOf(const Lines& choices) { return choices[Below(choices.size())]; }

// Lines repeat, and many look like the syntax of a diff or of its surroundings.
std::string AnyLine() {
  static const Lines kTexts = {"a",
                               "b",
                               "c",
                               "a ",
                               "",
                               " ",
                               "\t}",
                               "- ",
                               "-",
                               "--",
                               "- item",
                               "-- a/f",
                               "++ b/f",
                               "+",
                               "```",
                               "@@ -1 +1 @@",
                               "diff --git a/f b/f",
                               "\\ No newline at end of file",
                               "2.39",
                               "\xff\xfe",
                               "\xEF\xBB\xBFmark",
                               "\r"};
  return OneOf(kTexts) + (Below(5) == 0 ? "\r\n" : "\n");
}

File AnyEditOf(absl::string_view content) {
  if (Below(8) == 0) return Symlink(OneOf({"f", "nowhere", "two words"}));
  Lines lines = absl::StrSplit(content, '\n');
  for (size_t i = 0; i + 1 < lines.size(); ++i) lines[i] += '\n';
  for (size_t edits = Below(content.empty() ? 40 : 5); edits > 0; --edits) {
    const auto place = lines.begin() + static_cast<ptrdiff_t>(Below(lines.size()));
    if (Below(4) == 0) place->clear();
    if (Below(4) != 0) lines.insert(place, AnyLine());
  }
  std::string text = absl::StrJoin(lines, "");
  if (Below(4) == 0 && !text.empty()) text.pop_back();
  if (Below(10) == 0) text += '\0';
  return File(text, Below(4) == 0 ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR);
}

// Edits, adds, deletes, moves and copies files, and swaps files with folders.
Tree AnyEditOf(Tree tree) {
  static const Lines kPaths = {"f",         "f/g",     "a/f",      "b/f",  "b",
                               "two words", "end ",    "ü.c",      "q\"t", "back\\slash",
                               "tab\t",     "x b/y z", "new\nline"};
  for (size_t edits = 1 + Below(5); edits > 0; --edits) {
    const std::string path = OneOf(kPaths);
    const auto source = std::next(tree.begin(), static_cast<ptrdiff_t>(Below(tree.size() + 1)));
    const bool fresh = source == tree.end();
    const File file = AnyEditOf(fresh ? "" : source->second.content());
    const size_t action = fresh ? 3 : Below(5);
    if (action < 2) {
      source->second = file;
      continue;
    }
    if (action == 2 || action == 4) tree.erase(source);
    if (action == 2) continue;
    std::erase_if(tree, [&](const auto& entry) {
      return entry.first.starts_with(path + "/") || path.starts_with(entry.first + "/");
    });
    tree.insert_or_assign(path, file);
  }
  return tree;
}

Tree ReadBack(const Scratch& folder) {
  Tree tree;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    const std::string path = entry.path().lexically_relative(folder.path());
    if (IsLeftOutOfSources(path)) continue;
    if (entry.is_symlink()) {
      tree.emplace(path, Symlink(fs::read_symlink(entry)));
    } else if (entry.is_regular_file()) {
      const bool runs = (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
      const std::string content = ReadFile(entry.path()).value();
      tree.emplace(path, runs ? Executable(content) : File(content));
    }
  }
  return tree;
}

void AssertLeadsTo(const Tree& before, const std::string& diff, const Tree& after) {
  RC_LOG() << diff;
  const absl::StatusOr<AppliedPatch> applied = ApplyDiff(before, diff);
  RC_ASSERT(applied.status().ToString() == "OK");
  RC_ASSERT(applied->warnings.empty());
  RC_ASSERT(::testing::PrintToString(applied->change) ==
            ::testing::PrintToString(ChangeBetween(before, after)));
}

TEST(PatchPropertyTest, AFormattedChangeAppliesToTheSameChange) {
  Check(1000, [] {
    const Tree before = AnyEditOf(Tree{});
    const Tree after = AnyEditOf(before);
    AssertLeadsTo(before, FormatDiff(before, ChangeBetween(before, after)), after);
  });
}

TEST(PatchPropertyTest, GitAppliesWhatWeFormat) {
  const Scratch folder;
  folder.Git({"init", "-q"});
  Check(100, [&] {
    const Tree before = AnyEditOf(Tree{});
    const Tree after = AnyEditOf(before);
    const std::string diff = FormatDiff(before, ChangeBetween(before, after));
    RC_LOG() << diff;
    CheckOut(before, folder);
    if (!diff.empty()) folder.Git({"apply"}, diff);
    RC_ASSERT(ReadBack(folder) == after);
  });
}

TEST(PatchPropertyTest, WeApplyTheMailsThatGitFormats) {
  const Scratch folder;
  Check(30, [&] {
    const Tree first = AnyEditOf(Tree{});
    const Tree second = AnyEditOf(first);
    const Tree third = AnyEditOf(second);
    RC_PRE(first != second && second != third);
    for (const Tree* tree : {&first, &second, &third}) {
      CheckOut(*tree, folder);
      folder.Commit("Change\n\n- one thing\n+ another");
    }
    AssertLeadsTo(first,
                  folder.Git({"format-patch", "--stdout", "-2", "--find-copies-harder",
                              OneOf({"-U1", "-U3", "--no-prefix"})}),
                  third);
  });
}

TEST(PatchPropertyTest, WeApplyGitsBinaryDeltas) {
  const Scratch folder;
  std::string content(1, '\0');
  for (int i = 0; i < 30'000; ++i) content += std::to_string(i * 7919);
  const Tree before = TreeOf({{"f", content}});
  const Tree after = TreeOf({{"f", content.insert(100'000, "changed")}});
  CheckOut(before, folder);
  folder.Commit();
  CheckOut(after, folder);
  const std::string diff = folder.Git({"diff", "--binary"});
  ASSERT_THAT(diff, ::testing::HasSubstr("\ndelta "));
  EXPECT_TRUE(WithChange(before, ApplyDiff(before, diff).value().change) == after);
}

TEST(PatchPropertyTest, WrongCountsNeverChangeTheResult) {
  Check(500, [] {
    std::string before;
    std::string after;
    for (size_t i = 0, count = 1 + Below(30); i < count; ++i) {
      const std::string line = std::to_string(i) + (Below(4) == 0 ? "\n\n" : "\n");
      before += line;
      after += Below(6) == 0 ? OneOf({"", "new\n", "new\n" + line}) : line;
    }
    Lines lines = absl::StrSplit(FormatDiff(TreeOf({{"f", before}}), {{"f", File(after)}}), '\n');
    for (std::string& line : lines) {
      if (line == " ") line.clear();
      if (!line.starts_with("@@")) continue;
      line = absl::StrCat("@@ -", Below(50), ",", Below(9), " +1,", Below(9), " @@");
    }
    AssertLeadsTo(TreeOf({{"f", before}}), absl::StrJoin(lines, "\n"), TreeOf({{"f", after}}));
  });
}

TEST(PatchPropertyTest, AMangledDiffIsRefusedOrGivesASoundTree) {
  Check(2000, [] {
    const Tree before = AnyEditOf(Tree{});
    std::string diff = FormatDiff(before, ChangeBetween(before, AnyEditOf(before)));
    for (size_t cuts = 1 + Below(3); cuts > 0; --cuts) {
      diff.replace(Below(diff.size() + 1), Below(20),
                   OneOf({"", "\n", "../", "/", "\"", "\n@@\n", "9999999999", AnyLine()}));
    }
    RC_LOG() << diff;
    const absl::StatusOr<AppliedPatch> applied = ApplyDiff(before, diff);
    if (!applied.ok()) {
      RC_ASSERT(absl::IsInvalidArgument(applied.status()) ||
                absl::IsFailedPrecondition(applied.status()));
      return;
    }
    const Tree after = WithChange(before, applied->change);
    for (const auto& [path, file] : after) {
      RC_ASSERT(CheckRelativePath(path).ok() && !HasFolder(after, path));
      RC_ASSERT(!SymlinkLeavesTree(after, path));
    }
  });
}

}  // namespace
}  // namespace fixrunner::orchestrator
