#include "cli/commands/reports.h"

#include <unistd.h>

#include "api/json/public_json.h"
#include "cli/commands/commands.h"
#include "cli/view/github_actions.h"
#include "cli/view/markdown.h"
#include "cli/view/printable.h"
#include "cli/view/result.h"
#include "common/files.h"

namespace fixrunner::cli {
namespace {

// Empty unless the source is a folder below a repository's root.
std::filesystem::path PlaceInRepository(const FixOptions& options) {
  std::error_code error;
  const auto folder = std::filesystem::canonical(options.source.value_or("."), error);
  if (options.fixture || !std::filesystem::is_directory(folder, error)) return {};
  for (auto root = folder; root.has_relative_path(); root = root.parent_path()) {
    if (std::filesystem::exists(root / ".git", error)) return folder.lexically_relative(root);
  }
  return {};
}

}  // namespace

absl::Status Report(const v1::Run& run, const FixOptions& options) {
  absl::Status status =
      Print(options.json ? PrintableJson(ToJson(run, JsonLayout::kIndented)) + "\n"
                         : ResultText(run, Style::Of(STDOUT_FILENO), options.verbose))
          .status();
  if (IsUnderGitHubActions()) {
    WriteAll(options.json ? STDERR_FILENO : STDOUT_FILENO,
             Annotations(run.evidence(), PlaceInRepository(options)))
        .IgnoreError();
  }
  if (options.markdown == "/dev/stdout") {
    status.Update(Print(ResultMarkdown(run)).status());
  } else if (options.markdown) {
    status.Update(WriteFile(*options.markdown, ResultMarkdown(run)));
  }
  return status;
}

}  // namespace fixrunner::cli
