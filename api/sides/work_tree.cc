#include "api/sides/work_tree.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/sides/folder_base.h"
#include "api/sides/git_files.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string>;

constexpr absl::string_view kNoMode = "000000";
constexpr absl::string_view kSubmoduleMode = "160000";

bool FirstLineEndsInCrlf(const fs::path& path) {
  std::string start(size_t{64} << 10, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const size_t end = start.find('\n');
  return end != std::string::npos && end > 0 && start[end - 1] == '\r';
}

v1::FileKind KindOnDisk(const fs::file_status& status) {
  if (fs::is_symlink(status)) return v1::FILE_KIND_SYMLINK;
  const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  return executable ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
}

}  // namespace

struct WorkTree::Difference {
  // `content` is as git stores it.
  OldFile AsIn(const fs::path& folder, absl::string_view content) const {
    OldFile file{.deleted = new_mode == kNoMode, .filtered = filtered};
    std::error_code error;
    const fs::file_status now = fs::symlink_status(folder / path, error);
    file.chunk.set_path(path);
    // Git may have been told that this file system's modes mean nothing.
    file.chunk.set_kind(old_mode == new_mode ? KindOnDisk(now) : KindOfGitMode(old_mode));
    const bool crlf = is_text && file.chunk.kind() != v1::FILE_KIND_SYMLINK &&
                      (fs::is_regular_file(now) ? FirstLineEndsInCrlf(folder / path) : wants_crlf);
    file.chunk.set_data(crlf ? WithCrlf(content) : std::string(content));
    return file;
  }

  std::string path;
  std::string old_mode;
  std::string new_mode;
  std::string old_id;
  // Git stores it with LF, whatever it has in the folder.
  bool is_text = false;
  bool wants_crlf = false;
  bool filtered = false;
};

absl::StatusOr<WorkTree> WorkTree::Open(const fs::path& folder) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  const auto repository = error ? std::nullopt : LocalRepository::Holding(root);
  if (!repository) {
    return Invalid("no git repository tracks ", Quoted(folder.native()),
                   ", so there is no base to compare it with. Run this in a clone, or give the "
                   "change with --patch");
  }
  WorkTree tree(*repository, root);
  RETURN_IF_ERROR(tree.ReadSettings());
  return tree;
}

GitRunner WorkTree::Runner() const {
  return [this](const std::vector<std::string>& arguments) {
    return repository_.Git({.argv = arguments, .directory = folder_});
  };
}

absl::StatusOr<std::string> WorkTree::Output(ToolCall call) const {
  call.directory = folder_;
  ASSIGN_OR_RETURN(ToolResult result, repository_.Git(std::move(call)));
  if (result.exit_code == 0) return std::move(result.out);
  const bool is_partial = absl::StrContains(result.err, "promisor");
  return Invalid("git cannot read the repository of ", Quoted(folder_.native()), ": ",
                 is_partial
                     ? "this partial clone lacks files of the base. Run `git fetch --refetch "
                       "--no-filter`, or clone it without --filter"
                     : ToValidUtf8(absl::StripAsciiWhitespace(result.err)));
}

absl::Status WorkTree::ReadSettings() {
  ASSIGN_OR_RETURN(const std::string listed, Output({.argv = {"config", "--list", "-z"}}));
  for (const absl::string_view setting : absl::StrSplit(listed, '\0')) {
    auto [key, value] = std::pair<absl::string_view, absl::string_view>(
        absl::StrSplit(setting, absl::MaxSplits('\n', 1)));
    if (key == "core.autocrlf") {
      bool on = true;
      converts_line_ends_ = !absl::SimpleAtob(value, &on) || on;
    } else if (absl::ConsumePrefix(&key, "filter.")) {
      filters_.emplace(key.substr(0, key.rfind('.')));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CommitListing> WorkTree::List(const std::string& commit) const {
  ASSIGN_OR_RETURN(const std::string text, Output({.argv = {"ls-tree", "-r", "-z", commit}}));
  CommitListing listing;
  for (const absl::string_view line : absl::StrSplit(text, '\0', absl::SkipEmpty())) {
    // <mode> <type> <id> TAB <path>
    const size_t tab = line.find('\t');
    const std::string path(line.substr(tab + 1));
    if (absl::StartsWith(line, kSubmoduleMode)) {
      listing.submodules[path] = Fields(absl::StrSplit(line.substr(0, tab), ' ')).back();
    } else {
      listing.files.push_back(path);
    }
  }
  return listing;
}

// Git reads a file that is as new as the index, unless `trust_times`.
absl::StatusOr<std::vector<WorkTree::Difference>> WorkTree::Differences(const std::string& commit,
                                                                        bool trust_times) const {
  // Git would refresh the index, so it gets a copy.
  ASSIGN_OR_RETURN(const std::string place, Output({.argv = {"rev-parse", "--git-path", "index"}}));
  const fs::path index = folder_ / std::string(absl::StripSuffix(place, "\n"));
  ASSIGN_OR_RETURN(const TempFolder scratch, MakeScratchForGit());
  const fs::path copy = scratch.path() / "index";
  std::error_code error;
  if (!fs::copy_file(index, copy, error)) {
    return FailedPrecondition("cannot copy ", Quoted(index.native()), ": ", error.message());
  }
  fs::last_write_time(
      copy, fs::last_write_time(index, error) + std::chrono::seconds(trust_times ? 2 : 0), error);

  ToolCall call{.argv = {"-c", "diff.autoRefreshIndex=true", "-c", "core.splitIndex=false", "-c",
                         "core.safecrlf=false"},
                .environment = {{"GIT_INDEX_FILE", copy}, {"NOTHING", ""}}};
  for (const std::string& filter : filters_) {
    for (const char* key : {"clean", "smudge", "process", "required"}) {
      // Unlike -c, this takes a name with `=` in it.
      call.argv.push_back(absl::StrCat("--config-env=filter.", filter, ".", key, "=NOTHING"));
    }
  }
  call.argv.insert(call.argv.end(), {"diff", "--raw", "-z", "--no-abbrev", "--no-renames",
                                     "--relative", "--ignore-submodules=dirty", commit, "--"});
  ASSIGN_OR_RETURN(const std::string text, Output(std::move(call)));
  const Fields entries = absl::StrSplit(text, '\0');
  std::vector<Difference> differences;
  for (size_t i = 0; i + 1 < entries.size(); i += 2) {
    // :<old mode> <new mode> <old id> <new id> <status>, and then the path.
    const Fields fields = absl::StrSplit(entries[i].substr(1), ' ');
    if (fields.at(0) == kNoMode || fields.at(0) == kSubmoduleMode) continue;
    const std::string new_mode = fields.at(1) == kSubmoduleMode ? std::string(kNoMode) : fields[1];
    differences.push_back({entries[i + 1], fields[0], new_mode, fields.at(2)});
  }
  return differences;
}

absl::Status WorkTree::ReadAttributes(std::vector<Difference>& differences) const {
  ToolCall call{.argv = {"check-attr", "-z", "--stdin", "text", "eol", "filter"}};
  for (const Difference& one : differences) call.input += one.path + '\0';
  ASSIGN_OR_RETURN(const std::string listed, Output(std::move(call)));
  // For each file, three times: <path> <attribute> <value>
  const Fields fields = absl::StrSplit(listed, '\0');
  for (size_t i = 0; i < differences.size() && 9 * i + 8 < fields.size(); ++i) {
    const std::string& text = fields[9 * i + 2];
    const std::string& eol = fields[9 * i + 5];
    differences[i].is_text =
        text != "unset" && (converts_line_ends_ || text != "unspecified" || eol != "unspecified");
    differences[i].wants_crlf = eol == "crlf";
    differences[i].filtered = filters_.contains(fields[9 * i + 8]);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<OldFile>> WorkTree::FilesThatDiffer(const std::string& commit,
                                                               size_t max_bytes) const {
  ASSIGN_OR_RETURN(std::vector<Difference> differences, Differences(commit, /*trust_times=*/false));
  std::vector<OldFile> files;
  if (differences.empty()) return files;
  RETURN_IF_ERROR(ReadAttributes(differences));
  if (std::ranges::any_of(differences, &Difference::filtered)) {
    // Without its filter, each that git reads seems changed.
    ASSIGN_OR_RETURN(const std::vector<Difference> sure, Differences(commit, /*trust_times=*/true));
    std::set<absl::string_view> touched;
    for (const Difference& one : sure) touched.insert(one.path);
    std::erase_if(differences,
                  [&](auto& one) { return one.filtered && !touched.contains(one.path); });
  }

  ToolCall call{.argv = {"cat-file", "--batch=%(objectsize)", "--buffer"},
                .max_output_bytes = max_bytes};
  for (const Difference& one : differences) absl::StrAppend(&call.input, one.old_id, "\n");
  const absl::StatusOr<std::string> output = Output(std::move(call));
  if (absl::IsOutOfRange(output.status())) {
    return absl::OutOfRangeError(
        absl::StrCat("the files that the change edits or removes hold more than ",
                     kMaxChangeBytes >> 20, " MiB; give a nearer --base"));
  }
  RETURN_IF_ERROR(output.status());
  absl::string_view rest = *output;
  for (const Difference& one : differences) {
    // <size> LF <content> LF
    const size_t start = rest.find('\n') + 1;
    size_t size = 0;
    if (!absl::SimpleAtoi(rest.substr(0, start), &size) || start + size >= rest.size()) {
      return Invalid("the repository lacks the base's version of ", Quoted(one.path),
                     ". In a partial clone, `git diff --stat ", commit, "` fetches it");
    }
    files.push_back(one.AsIn(folder_, rest.substr(start, size)));
    rest.remove_prefix(start + size + 1);
  }
  return files;
}

}  // namespace fixrunner
