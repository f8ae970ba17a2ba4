#include "common/relative_path.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/patches/format_diff.h"
#include "tests/fuzz/fuzzing.h"

void fixrunner::Fuzz(absl::string_view input) {
  using namespace orchestrator;
  static const Tree tree = {{"a", File("1\n2\n3\n2\n")},
                            {"d/crlf", File("1\r\n2\r\n")},
                            {"d/x", File("1", v1::FILE_KIND_EXECUTABLE)},
                            {"link", File("d", v1::FILE_KIND_SYMLINK)}};
  const absl::StatusOr<AppliedPatch> applied = ApplyDiff(tree, input);
  if (!applied.ok()) return;
  for (const auto& [path, file] : applied->change) {
    Require(CheckRelativePath(path).ok(), "a patch writes only inside the tree");
  }
  const absl::StatusOr<AppliedPatch> again = ApplyDiff(tree, FormatDiff(tree, applied->change));
  Require(again.ok() && again->change == applied->change,
          "the exported diff makes the same change");
}
