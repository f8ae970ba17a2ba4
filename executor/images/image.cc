#include "executor/images/image.h"

#include <fcntl.h>
#include <git2.h>

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/left_out.h"
#include "common/lenient_json.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/images/confined.h"
#include "executor/images/manifest.h"
#include "executor/machine/host_files.h"
#include "executor/storage/snapshot_store.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr char kDockersPath[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
// The columns of /etc/passwd. /etc/group begins with the same three.
enum Column { kName = 0, kId = 2, kGroupId = 3, kHomePath = 5, kColumns = 7 };

// The line for a name or a number. A number needs none.
absl::StatusOr<std::vector<std::string>> AccountIn(int root, const char* file,
                                                   const std::string& wanted) {
  unsigned number = 0;
  const bool is_number = absl::SimpleAtoi(wanted, &number);
  const absl::StatusOr<UniqueFd> opened = OpenInRoot(root, file, O_RDONLY);
  const std::string text =
      opened.ok() ? BlobReader(opened->get(), {}).ReadDocument().value_or("") : "";
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    std::vector<std::string> columns = absl::StrSplit(line, ':');
    columns.resize(kColumns);
    if (columns[is_number ? kId : kName] == wanted) return columns;
  }
  if (!is_number && wanted != "root") {
    return Invalid("its User names ", Quoted(wanted), ", which its ", file, " does not have");
  }
  return std::vector<std::string>{"", "", absl::StrCat(number), "0", "", number ? "" : "/root"};
}

absl::Status SetUser(int root, const std::string& text, Image& image) {
  const std::pair<std::string, std::string> given = absl::StrSplit(text, ':');
  ASSIGN_OR_RETURN(auto user,
                   AccountIn(root, "/etc/passwd", given.first.empty() ? "0" : given.first));
  if (!given.second.empty()) {
    ASSIGN_OR_RETURN(const auto group, AccountIn(root, "/etc/group", given.second));
    user[kGroupId] = group[kId];
  }
  if (!absl::SimpleAtoi(user[kId], &image.user_id) ||
      !absl::SimpleAtoi(user[kGroupId], &image.group_id)) {
    return Invalid("its User ", Quoted(text), " has ids that are no numbers");
  }
  image.environment.emplace("HOME", user[kHomePath]);
  if (!user[kName].empty()) image.environment.emplace("USER", user[kName]);
  return absl::OkStatus();
}

// An empty path where an area cannot lie.
fs::path PlaceOfArea(int root, const std::string& given) {
  if (absl::StrContains(given, '\0')) return {};
  const fs::path path = ResolveInRoot(root, given);
  const bool is_taken = IsWithin(path, "/dev") || IsWithin(path, "/proc") || path == "/";
  return is_taken ? fs::path() : path;
}

void PlaceAreasOfSource(int root, const std::string& repo_path, const std::string& working_dir,
                        Image& image) {
  // Go refuses a module there, which is where its own image starts.
  const auto go_path = image.environment.find("GOPATH");
  const bool is_go_path = go_path != image.environment.end() && go_path->second == working_dir;
  image.repo = PlaceOfArea(root, !repo_path.empty() || is_go_path ? repo_path : working_dir);
  const fs::path own = IsWithin(image.repo, "/workspace") ? "/fixrunner" : "/workspace";
  if (image.repo.empty()) image.repo = own / "repo";
  if (image.home.empty() || IsWithin(image.home, image.repo)) image.home = own / "home";
  // SWE-bench's images activate this only in interactive shells.
  constexpr char kTestbedPrograms[] = "/opt/miniconda3/envs/testbed/bin";
  if (image.repo == "/testbed" && OpenInRoot(root, kTestbedPrograms, O_PATH).ok()) {
    image.environment["PATH"].insert(0, absl::StrCat(kTestbedPrograms, ":"));
  }
  image.scratch = own / "scratch";
}

void PlaceAreasOfContainer(int root, const std::string& working_dir, Image& image) {
  image.repo = PlaceOfArea(root, working_dir);
  if (image.repo.empty()) image.repo = "/";
  if (image.home.empty()) image.home = "/run/fixrunner/home";
  image.scratch = "/run/fixrunner/scratch";
}

}  // namespace

absl::StatusOr<Image> Image::Of(SnapshotHold root, const v1::Placement& placement,
                                const std::string& user) {
  Image image{.root = std::move(root), .is_whole = placement.whole_image()};
  ASSIGN_OR_RETURN(const nlohmann::json config, ParseImageJson(image.root->record.note));
  for (const nlohmann::json& variable : lenient::ListAt(config, "Env")) {
    const std::string text = variable.is_string() ? variable.get<std::string>() : "";
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos || absl::StrContains(text, '\0')) continue;
    image.environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  image.environment.emplace("PATH", kDockersPath);
  ASSIGN_OR_RETURN(const UniqueFd files, OpenFile(image.files(), O_PATH));
  RETURN_IF_ERROR(
      SetUser(files.get(), user.empty() ? lenient::TextAt(config, "User") : user, image));

  const std::string& working_dir = lenient::TextAt(config, "WorkingDir");
  const std::string& repo_path = placement.image_repo_path();
  image.home = PlaceOfArea(files.get(), image.environment.extract("HOME").mapped());
  if (image.is_whole) {
    PlaceAreasOfContainer(files.get(), repo_path.empty() ? working_dir : repo_path, image);
  } else {
    PlaceAreasOfSource(files.get(), repo_path, working_dir, image);
  }
  image.fingerprint =
      image.root->record.key + image.repo.native() + (image.is_whole ? " whole" : "");
  return image;
}

const fs::path& Image::files() const { return root->layers.front(); }

absl::StatusOr<std::vector<std::string>> Image::TrackedPaths() const {
  ASSIGN_OR_RETURN(const UniqueFd folder, OpenFile(files(), O_PATH));
  const absl::StatusOr<UniqueFd> file = OpenInRoot(folder.get(), repo / ".git/index", O_PATH);
  if (!file.ok()) return FailedPrecondition("it has no git repository at ", Quoted(repo.native()));
  // On first use, because it loads the machine's CA certificates.
  [[maybe_unused]] static const int kStarted = git_libgit2_init();
  git_index* opened = nullptr;
  if (git_index_open(&opened, PathOfOpen(file->get()).c_str()) != 0) {
    return FailedPrecondition("the git index at ", Quoted(repo.native()), " cannot be read");
  }
  const std::unique_ptr<git_index, void (*)(git_index*)> index(opened, git_index_free);
  std::set<std::string> paths;
  for (size_t i = 0; i < git_index_entrycount(opened); ++i) {
    const git_index_entry& entry = *git_index_get_byindex(opened, i);
    if (entry.mode != GIT_FILEMODE_COMMIT && CheckRelativePath(entry.path).ok() &&
        !IsInGitFolder(entry.path)) {
      paths.insert(entry.path);
    }
  }
  return std::vector<std::string>(paths.begin(), paths.end());
}

}  // namespace fixrunner::executor
