#include "orchestrator/ecosystems/control_planting.h"

#include <random>
#include <set>

namespace fixrunner::orchestrator {
namespace {

// Of no fixed length and with no fixed part, so that a patch cannot know a control by its name.
std::string RandomName() {
  std::random_device random;
  std::string name(std::uniform_int_distribution<size_t>(12, 20)(random), ' ');
  for (char& letter : name)
    letter = static_cast<char>(std::uniform_int_distribution<int>('a', 'z')(random));
  return name;
}

void PlantIn(const std::string& path, const Project& project, const Change& change,
             const std::vector<const Framework*>& frameworks, PlantedControls& planted) {
  const File& original = project.tree.at(path);
  const auto changed = change.find(path);
  const std::optional<File> patched = changed == change.end() ? original : changed->second;
  if (!patched || patched->kind() == v1::FILE_KIND_SYMLINK) return;

  for (const Framework* framework : frameworks) {
    std::vector<std::string> names;
    std::optional<std::string> before = framework->WithControls(
        project, path, original.content(), [&] { return names.emplace_back(RandomName()); });
    if (!before) continue;
    size_t reused = 0;
    std::optional<std::string> after = framework->WithControls(
        project, path, patched->content(),
        [&] { return reused < names.size() ? names[reused++] : RandomName(); });
    if (!after || reused != names.size()) return;
    planted.for_baseline.emplace(path, File(*std::move(before), original.kind()));
    planted.for_candidate.emplace(path, File(*std::move(after), patched->kind()));
    planted.names.insert(planted.names.end(), names.begin(), names.end());
    return;
  }
}

}  // namespace

PlantedControls PlantControls(const Project& project, const Change& change,
                              const std::vector<const v1::TestResult*>& targets) {
  const std::vector<const Framework*> frameworks = FrameworksOf(project);
  std::set<std::string> paths;
  for (const v1::TestResult* target : targets) {
    for (const Framework* framework : frameworks) {
      for (std::string& path : framework->FilesOf(project, *target)) paths.insert(std::move(path));
    }
  }
  PlantedControls planted;
  for (const std::string& path : paths) PlantIn(path, project, change, frameworks, planted);
  return planted;
}

PlantedControls PlantControls(const FolderView& view, const Change& change,
                              const std::vector<const v1::TestResult*>& targets) {
  std::vector<v1::TestResult> tests;
  tests.reserve(targets.size());
  std::vector<const v1::TestResult*> seen;
  for (const v1::TestResult* target : targets)
    seen.push_back(&tests.emplace_back(view.Inward(*target)));
  PlantedControls planted = PlantControls(view.project(), SeenFrom(view.folder(), change), seen);
  planted.for_baseline = PlacedIn(view.folder(), std::move(planted.for_baseline));
  planted.for_candidate = PlacedIn(view.folder(), std::move(planted.for_candidate));
  return planted;
}

}  // namespace fixrunner::orchestrator
