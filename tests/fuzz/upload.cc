#include "common/files.h"
#include "common/relative_path.h"
#include "orchestrator/sources/zip_source.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/web-gateway/test_request.h"
#include "web-gateway/file_form.h"

// A request's body, through the gateway's form reader and the orchestrator's zip reader.
void fixrunner::Fuzz(absl::string_view input) {
  using namespace gateway;
  using namespace orchestrator;
  static const TempFolder folder =
      TempFolder::Create(std::filesystem::temp_directory_path()).value();
  TestRequest request("/", {{"Content-Type", "multipart/form-data; boundary=e"}},
                      std::string(input));
  std::string archive;
  const FileReceiver receiver{[](const FormFile&) { return absl::OkStatus(); },
                              [&](absl::string_view bytes) {
                                archive += std::string(bytes);
                                return absl::OkStatus();
                              }};
  if (!ReadFileForm(request.get(), "file", receiver).ok()) return;

  Require(WriteFile(folder.path() / "zip", archive).ok(), "the disk has room");
  const SourceLimits limits{.entries = 100, .unpacked_bytes = 1 << 20};
  const absl::StatusOr<Tree> tree = ReadZip(folder.path() / "zip", limits, folder.path());
  if (!tree.ok()) {
    return Require(absl::IsInvalidArgument(tree.status()) || absl::IsOutOfRange(tree.status()),
                   "a bad archive is blamed on its sender");
  }
  for (const auto& [path, file] : *tree) {
    Require(CheckRelativePath(path).ok(), "every file is inside the tree");
  }
}
