#include "common/subprocess.h"

#include "tests/support/status_matchers.h"

namespace fixrunner {
namespace {

TEST(RunToolTest, GivesBothStreamsAndTheExitCode) {
  ASSERT_OK_AND_ASSIGN(const ToolResult result,
                       RunTool({.argv = {"sh", "-c", "cat; echo $A $HOME >&2; exit 7"},
                                .environment = {{"A", "given"}},
                                .input = "in"}));
  EXPECT_EQ(result.out, "in");
  EXPECT_EQ(result.err, "given\n");
  EXPECT_EQ(result.exit_code, 7);
}

TEST(RunToolTest, NamesAMissingProgram) {
  EXPECT_THAT(RunTool({.argv = {"no-such-tool"}}),
              FailsWith(absl::StatusCode::kNotFound, "no-such-tool"));
}

TEST(RunToolTest, StopsAToolThatRunsOutOfTime) {
  EXPECT_THAT(RunTool({.argv = {"sleep", "999"}, .timeout = absl::Milliseconds(1)}),
              FailsWith(absl::StatusCode::kDeadlineExceeded, "sleep"));
}

}  // namespace
}  // namespace fixrunner
