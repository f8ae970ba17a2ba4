#include "executor/process/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// None if the file is absent.
std::vector<std::string> WordsOf(const fs::path& file) {
  const std::string text = ReadFile(file).value_or("");
  return absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

bool Has(const std::vector<std::string>& words, const char* word) {
  return std::ranges::find(words, word) != words.end();
}

bool HasCounted(const fs::path& file, const char* counter) {
  const std::vector<std::string> words = WordsOf(file);
  const auto name = std::ranges::find(words, counter);
  return name != words.end() && name + 1 != words.end() && name[1] != "0";
}

absl::Status Set(const fs::path& file, int64_t value) {
  ASSIGN_OR_RETURN(const UniqueFd control, OpenFile(file, O_WRONLY));
  return WriteAll(control.get(), absl::StrCat(value));
}

bool GivesChildrenControllers(const fs::path& cgroup) {
  const std::vector<std::string> controllers = WordsOf(cgroup / "cgroup.subtree_control");
  return Has(controllers, "memory") && Has(controllers, "pids") &&
         access((cgroup / "cgroup.procs").c_str(), W_OK) == 0;
}

// A version 2 cgroup with processes in it, unless it is the root, cannot give controllers to
// children. So commands go beside the executor's, as under a desktop's or a delegated slice.
std::optional<CgroupParents> FindVersion2(const fs::path& mount, const fs::path& own) {
  const fs::path folder = own.empty() ? mount : mount / own;
  if (GivesChildrenControllers(folder)) return CgroupParents{folder, folder};
  const bool is_capped = std::ranges::any_of(
      std::initializer_list<const char*>{"memory.max", "memory.high", "cpu.max"},
      [&](const char* file) {
        const std::vector<std::string> words = WordsOf(folder / file);
        return !words.empty() && words.front() != "max";
      });
  const fs::path parent = folder.parent_path();
  if (own.empty() || is_capped || !GivesChildrenControllers(parent)) return std::nullopt;
  return CgroupParents{parent, parent};
}

void RemoveCgroup(const fs::path& folder) {
  constexpr int kTries = 200;
  for (int i = 0; i < kTries && rmdir(folder.c_str()) != 0 && errno == EBUSY; ++i) {
    for (const std::string& word : WordsOf(folder / "cgroup.procs")) {
      if (pid_t pid = 0; absl::SimpleAtoi(word, &pid) && pid > 0) kill(pid, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

std::optional<CgroupParents> FindCgroupParents(const std::string& membership,
                                               const fs::path& mount) {
  std::map<std::string, fs::path> own;
  for (const absl::string_view line : absl::StrSplit(membership, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3) own[fields[1]] = fs::path(fields[2]).relative_path();
  }
  if (own.contains("memory") && own.contains("pids")) {
    return CgroupParents{mount / "memory" / own["memory"], mount / "pids" / own["pids"]};
  }
  return own.contains("") ? FindVersion2(mount, own[""]) : std::nullopt;
}

void RemoveCgroups(const fs::path& parent, const std::string& prefix) {
  std::error_code error;
  for (fs::directory_iterator child(parent, error), end; child != end; child.increment(error)) {
    if (child->path().filename().native().starts_with(prefix)) RemoveCgroup(child->path());
  }
}

absl::StatusOr<std::unique_ptr<Cgroup>> Cgroup::Create(const CgroupParents& parents,
                                                       const std::string& name,
                                                       const Limits& limits) {
  std::unique_ptr<Cgroup> cgroup(new Cgroup({parents.memory / name, parents.pids / name}));
  const auto& [memory, pids] = cgroup->folders_;
  const bool is_version1 = cgroup->version() == 1;
  if (mkdir(memory.c_str(), 0755) != 0 || (is_version1 && mkdir(pids.c_str(), 0755) != 0)) {
    return ErrnoError(absl::StrCat("cannot make a cgroup in ", parents.memory.native()));
  }
  const int64_t bytes = limits.memory_mb * kMebibyte;
  RETURN_IF_ERROR(Set(pids / "pids.max", limits.processes));
  RETURN_IF_ERROR(Set(memory / (is_version1 ? "memory.limit_in_bytes" : "memory.max"), bytes));
  // No swapping past the limit. These files exist only where the kernel accounts for swap.
  (is_version1 ? Set(memory / "memory.memsw.limit_in_bytes", bytes)
               : Set(memory / "memory.swap.max", 0))
      .IgnoreError();
  return cgroup;
}

Cgroup::~Cgroup() {
  RemoveCgroup(folders_.memory);
  if (version() == 1) RemoveCgroup(folders_.pids);
}

absl::StatusOr<std::vector<UniqueFd>> Cgroup::OpenJoinFiles() const {
  std::vector<UniqueFd> join_files;
  if (version() == 1) {
    ASSIGN_OR_RETURN(join_files.emplace_back(), OpenFile(folders_.memory / "tasks", O_WRONLY));
    ASSIGN_OR_RETURN(join_files.emplace_back(), OpenFile(folders_.pids / "tasks", O_WRONLY));
  } else {
    ASSIGN_OR_RETURN(join_files.emplace_back(), OpenFile(folders_.memory, O_RDONLY | O_DIRECTORY));
  }
  return join_files;
}

bool Cgroup::RanOutOfMemory() const {
  return HasCounted(folders_.memory / (version() == 1 ? "memory.oom_control" : "memory.events"),
                    "oom_kill");
}

bool Cgroup::RefusedProcess() const { return HasCounted(folders_.pids / "pids.events", "max"); }

}  // namespace fixrunner::executor
