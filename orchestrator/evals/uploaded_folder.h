#pragma once

#include "api/suites/suite.h"
#include "orchestrator/store/run_store.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// An upload, as the place where a suite's names lead. Its sources and answers are paths in the tree
// with a `/` before them.
class UploadedFolder final : public SuiteFolder {
 public:
  // `base` is the suite's folder in the tree. Without one the suite stood beside what was zipped,
  // or inside it, and a name may begin with the folders that the zip had around its files.
  UploadedFolder(const Upload& upload, const Tree& tree, std::optional<std::filesystem::path> base,
                 bool no_images)
      : upload_(upload), tree_(tree), base_(std::move(base)), no_images_(no_images) {}

  absl::StatusOr<std::string> ReadPatch(const std::string& key, const std::string& name,
                                        Suite& suite) const override;
  absl::StatusOr<LocalSource> PlanSource(const std::string& name,
                                         const std::optional<std::string>& ref,
                                         v1::Source& source) const override;
  absl::Status Locate(v1::EvalTask& task) const override;

 private:
  // Of a file or a folder in the tree. The root's is empty.
  std::optional<std::string> PathOf(const std::string& name) const;
  absl::Status Missing(const std::string& key, const std::string& name) const;

  const Upload& upload_;
  const Tree& tree_;
  const std::optional<std::filesystem::path> base_;
  const bool no_images_;
};

}  // namespace fixrunner::orchestrator
