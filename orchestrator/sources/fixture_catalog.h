#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/orchestrator.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

struct LoadedFixture {
  v1::Fixture fixture;
  Tree tree;
  // The reference fix, as a unified diff.
  std::string fix;
  std::string fix_summary;
};

// The fixtures under one folder. Each is `<id>/fixture.json`, with the broken repository in
// `<id>/repo/` and its fix in `<id>/fix.diff`. Every call reads the disk afresh.
// FAILED_PRECONDITION, from either call: a fixture is malformed. The message names its file.
class FixtureCatalog {
 public:
  // `scratch` is as for TreeBuilder.
  FixtureCatalog(std::filesystem::path root, std::filesystem::path scratch)
      : root_(std::move(root)), scratch_(std::move(scratch)) {}

  // In the order of their ids. A root that does not exist has none.
  absl::StatusOr<std::vector<v1::Fixture>> List() const;
  // NOT_FOUND names the id, and those that exist.
  absl::StatusOr<LoadedFixture> Load(absl::string_view id) const;

 private:
  std::vector<std::string> Ids() const;

  std::filesystem::path root_;
  std::filesystem::path scratch_;
};

}  // namespace fixrunner::orchestrator
