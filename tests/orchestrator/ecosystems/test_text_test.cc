#include "orchestrator/ecosystems/test_text.h"

#include <gtest/gtest.h>

#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

struct Sought {
  const char* id;
  // The file is these three.
  const char* before;
  const char* text;
  const char* after;
  int line;
  bool is_exact;
};

constexpr Sought kSought[] = {
    {"t.py::B::test_x[1-a.b]", "class A:\n  def test_x(s): ...\nclass B:\n",
     "  @mark(\n    1,\n  )\n  def test_x(\n    s,\n  ):\n\n    go()\n", "\n  def test_y(s): ...\n",
     7, false},
    {"pkg.t.A.test_x", "class A(Case):\n  # test_x is slow\n", "  def test_x(s):\n    go()\n", "",
     3, true},
    {"t.js > sums > of two", "it('of two', f);\ndescribe('sums', () => {\n",
     "  it(\"of two\", () => {\n    go();\n  });\n", "  it('of three', f);\n});\n", 3, true},
    {"t.js > sums > of 7", "", "describe('sums', () => {\n  it(`of ${n}`, f);\n});\n", "more();\n",
     1, false},
    {"example.com/m::TestX/a_case", "func TestXY(t *T) {}\n",
     "func TestX(t *T) {\r\n\tgo()\r\n}\r\n", "\r\nfunc TestZ(t *T) {}\n", 2, false},
    {"src/lib.rs::tests::adds", "mod tests {\n", "    #[test]\n    fn adds() {\n    }\n", "}\n", 3,
     true},
    {"a.CalcTest::adds", "class CalcTest {\n", "  @Test\n  void adds()\n  {\n    go();\n  }\n",
     "}\n", 3, true},
    {"src/m.rs - m::add", "use x;\n", "/// ```\n/// add();\npub fn add() {}\n", "", 4, true},
    {"t.js > computed", "", "cases.forEach(run);\n", "", 0, false},
};

TEST(TestTextTest, ATestIsFoundByItsIdInEachLanguage) {
  for (const Sought& sought : kSought) {
    SCOPED_TRACE(sought.id);
    v1::TestResult test;
    test.set_id(sought.id);
    test.set_file("t");
    const Tree tree = TreeOf({{"t", std::string(sought.before) + sought.text + sought.after}});

    const TestText found = FindTestText(tree, test);

    EXPECT_EQ(found.text, sought.text);
    EXPECT_EQ(found.line, sought.line);
    EXPECT_EQ(found.is_exact, sought.is_exact);
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
