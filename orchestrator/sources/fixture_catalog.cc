#include "orchestrator/sources/fixture_catalog.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/sources/folder_source.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr const char* kManifest = "fixture.json";

absl::Status Malformed(const fs::path& file, absl::string_view problem) {
  return FailedPrecondition(ToValidUtf8(absl::StrCat(file.native(), ": ", problem)));
}

// One that is absent stays unset, and so is detected.
void ReadCommand(const json& commands, const char* name, v1::Argv* (v1::Commands::*field)(),
                 v1::Commands& into) {
  if (!commands.contains(name)) return;
  const auto words = commands.at(name).get<std::vector<std::string>>();
  (into.*field)()->mutable_words()->Assign(words.begin(), words.end());
}

// Leaves the tree and the fix empty.
absl::StatusOr<LoadedFixture> ReadManifest(const fs::path& folder) {
  const fs::path file = folder / kManifest;
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (!text.ok()) return Malformed(file, text.status().message());
  LoadedFixture loaded;
  v1::Fixture& fixture = loaded.fixture;
  fixture.set_id(folder.filename());
  try {
    const json manifest = json::parse(*text);
    fixture.set_name(manifest.at("name").get<std::string>());
    fixture.set_description(manifest.at("description").get<std::string>());
    fixture.set_language(manifest.at("language").get<std::string>());
    fixture.set_expected_failing_area(manifest.at("expectedFailingArea").get<std::string>());
    loaded.fix_summary = manifest.at("fixSummary").get<std::string>();
    const json& commands = manifest.at("defaultCommands");
    v1::Commands& defaults = *fixture.mutable_default_commands();
    ReadCommand(commands, "install", &v1::Commands::mutable_install, defaults);
    ReadCommand(commands, "test", &v1::Commands::mutable_test, defaults);
    ReadCommand(commands, "build", &v1::Commands::mutable_build, defaults);
  } catch (const json::exception& error) {
    return Malformed(file, error.what());
  }
  return loaded;
}

}  // namespace

std::vector<std::string> FixtureCatalog::Ids() const {
  std::vector<std::string> ids;
  std::error_code error;
  for (fs::directory_iterator entry(root_, error), end; entry != end; entry.increment(error)) {
    if (fs::exists(entry->path() / kManifest, error)) ids.push_back(entry->path().filename());
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

absl::StatusOr<std::vector<v1::Fixture>> FixtureCatalog::List() const {
  std::vector<v1::Fixture> fixtures;
  for (const std::string& id : Ids()) {
    ASSIGN_OR_RETURN(LoadedFixture loaded, ReadManifest(root_ / id));
    fixtures.push_back(std::move(loaded.fixture));
  }
  return fixtures;
}

absl::StatusOr<LoadedFixture> FixtureCatalog::Load(absl::string_view id) const {
  const std::vector<std::string> ids = Ids();
  if (std::find(ids.begin(), ids.end(), id) == ids.end()) {
    return absl::NotFoundError(absl::StrCat(
        "unknown fixture ", Quoted(id), "; ",
        ids.empty() ? "FIXTURES_ROOT holds none" : "choose from " + absl::StrJoin(ids, ", ")));
  }
  const fs::path folder = root_ / std::string(id);
  ASSIGN_OR_RETURN(LoadedFixture loaded, ReadManifest(folder));
  absl::StatusOr<std::string> fix = ReadFile(folder / "fix.diff");
  if (!fix.ok()) return Malformed(folder, fix.status().message());
  loaded.fix = *std::move(fix);
  absl::StatusOr<Tree> tree = ReadFolder(folder / "repo", SourceLimits{}, scratch_);
  if (absl::IsNotFound(tree.status())) return Malformed(folder, "it has no folder `repo`");
  ASSIGN_OR_RETURN(loaded.tree, std::move(tree));
  return loaded;
}

}  // namespace fixrunner::orchestrator
