// Vitest, from 0.34. Ids are `file > describe > test`, with `[project]` after the file.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/hooks.h"
#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

namespace fixrunner::orchestrator {
namespace {

// The `if (import.meta.vitest) { ... }` blocks of a source file, as parts of its content.
std::vector<absl::string_view> InlineTests(absl::string_view path, absl::string_view content) {
  static const LazyRE2 kOpening = {R"(\bif\s*\(\s*import\.meta\.vitest\b[^(){}]*\)\s*\{)"};
  if (!IsJsPath(path) || !absl::StrContains(content, "import.meta.vitest")) return {};
  const JsSource source(content);
  std::vector<absl::string_view> blocks;
  size_t end = 0;
  for (const Captures& opening : EveryMatch(source.code(), *kOpening)) {
    const size_t start = opening[0].data() - source.code().data();
    if (start < end) continue;
    end = source.EndOfBrackets(start + opening[0].size() - 1);
    blocks.push_back(content.substr(start, end - start));
  }
  return blocks;
}

class Vitest final : public JsRunner {
 public:
  Vitest() : JsRunner("vitest") {}

  void Instrument(const Project& project, Probe& probe) const override {
    JsRunner::Instrument(project, probe);
    AddHook(probe, "vitest_reporter.mjs");
  }

  bool HasInlineTests(absl::string_view path, absl::string_view content) const override {
    return !InlineTests(path, content).empty();
  }

  // The original's blocks take the places of the patched file's, in order.
  std::optional<std::string> RestoreInlineTests(absl::string_view path, absl::string_view original,
                                                absl::string_view patched) const override {
    const std::vector<absl::string_view> own = InlineTests(path, original);
    const std::vector<absl::string_view> offered = InlineTests(path, patched);
    if (own == offered) return std::nullopt;
    std::string restored;
    size_t copied = 0;
    for (size_t i = 0; i < offered.size(); ++i) {
      const size_t start = offered[i].data() - patched.data();
      absl::StrAppend(&restored, patched.substr(copied, start - copied),
                      i < own.size() ? own[i] : "");
      copied = start + offered[i].size();
    }
    absl::StrAppend(&restored, patched.substr(copied));
    for (size_t i = offered.size(); i < own.size(); ++i) {
      absl::StrAppend(&restored, "\n", own[i], "\n");
    }
    return restored;
  }

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    const std::vector<absl::string_view> blocks = InlineTests(path, content);
    if (blocks.empty()) {
      return WithJsControls(project, path, content, {.module = "vitest", .has_globals = true},
                            new_name);
    }
    const std::string tests = absl::StrJoin(blocks, "\n");
    return absl::StrCat(
        content, "\nif (import.meta.vitest) {\nconst { assert, expect, it } = import.meta.vitest;",
        ControlTests(project, JsSource(tests), {}, "it", new_name), "}\n");
  }
};

const Register<Vitest> kVitestFramework("vitest");

}  // namespace
}  // namespace fixrunner::orchestrator
