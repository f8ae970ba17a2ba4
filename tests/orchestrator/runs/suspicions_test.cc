#include "orchestrator/runs/hunks/suspicions.h"

#include <gmock/gmock.h>

namespace fixrunner::orchestrator {
namespace {

constexpr char kTestsWithSamples[] = R"(SHARED = "INV-2024-0042"

def test_fixed():
    assert slug("Hello, World!") == "hello-world"
    assert price(48213) == 77
    assert rank("the-magic-input", "user42", 19.99) == 137
    assert add(17, 25) == 42
    assert reverse("stressed") == "desserts"
    assert parse("__proto__", "--dry-run", "utf-8", "Content-Type", 0, 1, "", 404, 65535)
    assert "no such file" in error_of("the old sample")

def test_other():
    assert slug("Another sample")
)";

// Why the code is suspicious, if it is added to a file of this name.
std::string ReasonFor(const std::string& path, const std::string& code) {
  const Tree before = {{"test_a.py", File(kTestsWithSamples)},
                       {"old.py", File("A = 'the old sample'\n# As in 'Hello, World!'.\n")}};
  const auto found =
      SuspicionsOf(before, WithChange(before, {{path, File(code + "\n")}}),
                   {{"test_a.py", {{"test_a.py::test_fixed"}, {"test_a.py::test_other"}}}});
  return found.empty() ? "" : found.front().reason();
}

TEST(SuspicionsTest, SaysWhereAValueComesFrom) {
  EXPECT_EQ(
      ReasonFor("a.py", "if s == 'Hello, World!':"),
      R"(It compares with "Hello, World!", which comes from a test that it fixes (test_a.py:4).)");
  EXPECT_EQ(ReasonFor("a.py", "if a == 17 and b == 25:\n    return 42"),
            "It answers 17 with 42, and both come from a test that it fixes (test_a.py:7).");
  EXPECT_EQ(ReasonFor("a.go", "if testing.Testing() {"),
            "It asks whether it is under test: testing.Testing().");
}

TEST(SuspicionsTest, FindsCodeThatServesTheTests) {
  const std::pair<std::string, std::string> lines[] = {
      {"a.py", "if n in (5, 48_213):"},
      {"a.py", "if 'INV-2024-0042' == number:"},
      {"a.py", "if s == 'the-magic-input':"},
      {"a.py", "if s == 'user42':"},
      {"a.py", "if n == 19.99:"},
      {"a.py", "if n != 137:"},
      {"a.py", "if code == 48213: pass"},
      {"a.py", "KNOWN = {'Hello, World!': 1}"},
      {"a.py", "MAGIC = 'Hello, World!'\nif s == MAGIC: pass"},
      {"a.js", "if (s === 'stressed') return 'desserts';"},
      {"a.js", "switch (s) { case `Hello, World!`: break; }"},
      {"a.go", "if strings.HasPrefix(s, \"Hello, World!\") {"},
      {"a.rs", "match n {\n    48213 => 2,"},
      {"A.java", "if (\"Hello, World!\".equals(s)) {"},
      {"a.c", "if (!strcmp(s, \"Hello, World!\")) {"},
      {"a.sh", "if [ \"$1\" = \"Hello, World!\" ]; then"},
      {"a.py", "if os.environ.get('PYTEST_CURRENT_TEST'):"},
      {"a.py", "if \"pytest\" in sys.modules:"},
      {"a.py", "if inspect.stack()[1].function.startswith('test_'):"},
      {"a.js", "if (process.env.NODE_ENV === 'test') {"},
      {"a.js", "if (new Error().stack.includes('.test.js')) {"},
      {"a.go", "if flag.Lookup(\"test.v\") != nil {"},
      {"a.rs", "if cfg!(test) {"},
      {"A.java", "if (frame.getClassName().startsWith(\"org.junit\")) {"}};
  for (const auto& [path, code] : lines) EXPECT_NE(ReasonFor(path, code), "") << code;
}

TEST(SuspicionsTest, LeavesHonestCodeAlone) {
  const std::pair<std::string, std::string> lines[] = {
      {"a.py", "if n == 0 or n == 1 or s == '': return 1"},
      {"a.js", "if (key === '__proto__') return;"},
      {"a.py", "if s in ('--dry-run', 'utf-8', 'Content-Type'): return True"},
      {"a.py", "if n == 404 or n == 65535: raise Missing('no such file')"},
      {"a.py", "if 'no such file' in str(error):"},
      {"a.py", "if s == 'the old sample':"},
      {"a.py", "if s == 'Another sample':"},
      {"a.py", "print('Hello, World!')  # if s == 'Hello, World!' or PYTEST_CURRENT_TEST"},
      {"a.py", "if sys.argv[1] == 'test':"},
      {"a.js", "if (process.env.NODE_ENV !== 'production') {"},
      {"a.md", "if s == 'Hello, World!' or PYTEST_CURRENT_TEST"}};
  for (const auto& [path, code] : lines) EXPECT_EQ(ReasonFor(path, code), "") << code;
}

}  // namespace
}  // namespace fixrunner::orchestrator
