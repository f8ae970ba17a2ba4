// The scanners of source files. The input's first byte picks the language. A form feed may part a
// file from its patched form.

#include "orchestrator/ecosystems/go/source.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "orchestrator/ecosystems/c_like_source.h"
#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/node/source.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/rust/syntax.h"
#include "orchestrator/ecosystems/test_text.h"
#include "orchestrator/engines/definitions.h"
#include "orchestrator/runs/hunks/code_text.h"
#include "tests/fuzz/fuzzing.h"

namespace fixrunner {
namespace {

using namespace orchestrator;

struct Language {
  char letter;
  const char* path;
  const char* program;
  std::string (*mask)(absl::string_view);
};

constexpr Language kLanguages[] = {
    {'j', "a.test.js", "node", [](auto text) { return std::string(JsSource(text).code()); }},
    {'p', "test_a.py", "pytest", MaskPython},
    {'g', "a_test.go", "go", [](auto text) { return MaskGo(text); }},
    {'r', "src/lib.rs", "cargo", MaskRust},
    {'v', "src/test/java/ATest.java", "mvn", BlankedCode},
    {'c', "a.cc", "ctest", BlankedCode},
};

void ReadAsAnyLanguage(const std::string& path, const std::string& text, const Tree& tree) {
  const CodeText code(path, text);
  Require(code.Text(0, code.lines()) == text, "its lines are the whole file");
  code.Essence(0, code.lines());
  for (int line = 0; line < code.lines(); ++line) {
    Require(code.Parent(line) < line && code.EndOfBlock(line) <= code.lines(),
            "a block lies in its file");
    code.FunctionAt(line);
  }
  if (const auto names = DefinitionsIn(text); !names.empty()) {
    Require(absl::StrContains(text, BodyOf(names[0], text)), "a definition lies in its file");
  }
  v1::TestResult test;
  test.set_id(path + " > A > test_a");
  test.set_file(path);
  Require(absl::StrContains(text, FindTestText(tree, test).text), "a test lies in its file");
}

void ReadAsFramework(const Framework& framework, const Project& project, const std::string& path,
                     const std::string& text, const std::string& patched) {
  framework.ProtectedGlobs(project);
  framework.Protects(project, path);
  framework.HasInlineTests(path, text);
  Require(!framework.RestoreInlineTests(path, text, text), "an unchanged file is left alone");
  framework.RestoreInlineTests(path, text, patched);

  int names = 0;
  const auto planted = framework.WithControls(
      project, path, text, [&] { return "control" + std::string(++names, 'z'); });
  Require(!planted || !IsUtf8(text) || IsUtf8(*planted), "no control splits a character");
}

}  // namespace

void Fuzz(absl::string_view input) {
  if (input.empty()) return;
  const Language* language = std::ranges::find(kLanguages, input[0], &Language::letter);
  if (language == std::end(kLanguages)) return;
  const auto [text, patched] = Halves(input.substr(1));
  Require(language->mask(text).size() == text.size(), "a mask keeps each offset");

  Tree tree = {{language->path, File(text)}};
  if (input[0] == 'j') tree.emplace("package.json", File("{}"));
  if (input[0] == 'g') tree.emplace("go.mod", File("module m\n"));
  if (input[0] == 'r') tree.emplace("Cargo.toml", File(""));
  ReadAsAnyLanguage(language->path, text, tree);
  v1::Commands commands;
  commands.mutable_test()->add_words(language->program);
  const Project project{tree, commands};
  for (const Framework* framework : FrameworksOf(project)) {
    ReadAsFramework(*framework, project, language->path, text, patched);
  }
}

}  // namespace fixrunner
