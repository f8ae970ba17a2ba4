// Vitest, from 0.34. Ids are `file > describe > test`, with `[project]` after the file.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/framework.h"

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
    const size_t start = OffsetOf(opening[0], source.code());
    if (start < end) continue;
    end = source.EndOfBrackets(start + opening[0].size() - 1);
    blocks.push_back(content.substr(start, end - start));
  }
  return blocks;
}

class Vitest final : public JsFramework {
 public:
  Vitest() : JsFramework("vitest", {.module = "vitest", .has_globals = true}) {}

  bool HasInlineTests(absl::string_view path, absl::string_view content) const override {
    return !InlineTests(path, content).empty();
  }

  // The original's blocks take the places of the patched file's, in order.
  std::optional<std::string> RestoreInlineTests(absl::string_view path, absl::string_view original,
                                                absl::string_view patched) const override {
    const std::vector<absl::string_view> own = InlineTests(path, original);
    const std::vector<absl::string_view> offered = InlineTests(path, patched);
    if (own == offered) return std::nullopt;
    std::vector<Splice> splices;
    for (size_t i = 0; i < offered.size(); ++i) {
      const size_t start = OffsetOf(offered[i], patched);
      splices.push_back(
          {start, start + offered[i].size(), i < own.size() ? std::string(own[i]) : ""});
    }
    for (size_t i = offered.size(); i < own.size(); ++i) {
      splices.push_back({patched.size(), patched.size(), absl::StrCat("\n", own[i], "\n")});
    }
    return WithSplices(patched, std::move(splices));
  }

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    const std::vector<absl::string_view> blocks = InlineTests(path, content);
    if (blocks.empty()) return JsFramework::WithControls(project, path, content, new_name);
    const std::string tests = absl::StrJoin(blocks, "\n");
    return absl::StrCat(
        content, "\nif (import.meta.vitest) {\nconst { assert, expect, it } = import.meta.vitest;",
        ControlTests(project, path, JsSource(tests), {}, "it", new_name), "}\n");
  }
};

const Register<Vitest> kVitest("vitest");

}  // namespace
}  // namespace fixrunner::orchestrator
