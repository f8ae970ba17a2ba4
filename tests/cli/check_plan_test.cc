#include "cli/commands/fix_plan.h"
#include "tests/support/scratch.h"

namespace fixrunner::cli {
namespace {

TEST(CheckPlanTest, ReadsARefFromTheTopOfItsRepositoryAndABareOneAtItsHead) {
  const Scratch repository;
  repository.Write("in/f", "");
  repository.Commit();
  const std::filesystem::path top = std::filesystem::canonical(repository.path());
  CheckOptions options;
  options.source = top / ".git";
  EXPECT_EQ(PlanCheck(options).value().request.source().git().ref(), "HEAD");

  options.source = top / "in";
  options.ref = "main";
  ASSERT_OK_AND_ASSIGN(const FixPlan plan, PlanCheck(options));
  EXPECT_EQ(plan.request.source().git().url(), "file://" + top.string());
  EXPECT_EQ(TidyPath(plan.request.directory()), "in");
}

TEST(CheckPlanTest, NamesTheFlagThatItRefuses) {
  using Edit = void (*)(CheckOptions&);
  const std::pair<std::string, Edit> cases[] = {
      {"--model", [](auto& options) { options.model = "m"; }},
      {"--apply needs --patch", [](auto& options) { options.apply = true; }},
      {"--hunks must", [](auto& options) { options.hunks = -1; }},
      {"--markdown cannot", [](auto& options) { options.markdown = "/dev/null/x"; }},
      {"--base cannot", [](auto& options) { options.patch = "/dev/null"; }}};
  for (const auto& [message, edit] : cases) {
    CheckOptions options;
    options.base = "main";
    edit(options);
    EXPECT_THAT(PlanCheck(options), FailsWith(absl::StatusCode::kInvalidArgument, message));
  }
}

}  // namespace
}  // namespace fixrunner::cli
