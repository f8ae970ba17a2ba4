#include "executor/machine/view.h"

#include <algorithm>

#include "executor/machine/host_files.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxLinks = 40;

// Follows `path` from the folder `at` as the kernel would, noting each link on the way.
bool Follow(const fs::path& path, fs::path& at, std::vector<Mount>& links) {
  for (const fs::path& name : path) {
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      at = at.parent_path();
      continue;
    }
    std::error_code error;
    const fs::path target = fs::read_symlink(at / name, error);
    if (error == std::errc::invalid_argument) {
      at /= name;
      continue;
    }
    if (error || links.size() == kMaxLinks) return false;
    links.push_back({Mount::Kind::kSymlink, at / name, target});
    if (!Follow(target, at, links)) return false;
  }
  return true;
}

// The links that lead to a file, and then the file. Empty if there is none.
std::vector<Mount> StepsTo(const fs::path& path) {
  std::vector<Mount> steps;
  fs::path at;
  if (!path.is_absolute() || !Follow(path, at, steps)) return {};
  steps.push_back({Mount::Kind::kReadOnly, at, at});
  return steps;
}

bool Hides(const Mount& mount) {
  return mount.kind == Mount::Kind::kEmptyFolder || mount.source == "/dev/null";
}

}  // namespace

void View::Show(const fs::path& path) {
  for (const Mount& step : StepsTo(path)) mounts_[step.path] = step;
}

void View::Hide(const fs::path& path) {
  const fs::path real = RealPath(path);
  if (real.empty()) return;
  mounts_[real] = IsFolder(real) ? Mount{Mount::Kind::kEmptyFolder, real}
                                 : Mount{Mount::Kind::kReadOnly, real, "/dev/null"};
}

bool View::Reaches(const fs::path& path) const {
  const std::vector<Mount> steps = StepsTo(path);
  return !steps.empty() && std::ranges::all_of(steps, [this](const Mount& step) {
    const auto found = mounts_.find(step.path);
    return found == mounts_.end() ? InShownFolder(step.path) : !Hides(found->second);
  });
}

std::vector<Mount> View::Mounts() const {
  std::vector<Mount> needed;
  for (const auto& [path, mount] : mounts_) {
    if (Hides(mount) == InShownFolder(path)) needed.push_back(mount);
  }
  return needed;
}

bool View::InShownFolder(const fs::path& path) const {
  for (fs::path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (const auto found = mounts_.find(folder); found != mounts_.end()) {
      return !Hides(found->second);
    }
  }
  return false;
}

}  // namespace fixrunner::executor
