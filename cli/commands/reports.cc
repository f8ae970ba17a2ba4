#include "cli/commands/reports.h"

#include <unistd.h>

#include "api/json/public_json.h"
#include "cli/commands/commands.h"
#include "cli/view/github_actions.h"
#include "cli/view/markdown.h"
#include "cli/view/printable.h"
#include "cli/view/result.h"
#include "common/files.h"
#include "common/local_repository.h"

namespace fixrunner::cli {
namespace {

// Empty unless the source is a folder below a repository's root. A commit is read whole.
std::filesystem::path PlaceInRepository(const FixOptions& options) {
  std::error_code error;
  const auto folder = std::filesystem::canonical(options.source.value_or("."), error);
  if (options.fixture || options.ref || !std::filesystem::is_directory(folder, error)) return {};
  const std::optional<LocalRepository> repository = LocalRepository::Holding(folder);
  return repository ? folder.lexically_relative(repository->work_tree) : "";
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
