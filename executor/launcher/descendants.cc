#include "executor/launcher/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>

namespace fixrunner::executor::launcher {
namespace {

// Empty if the process has gone or hides the file.
std::string ReadProcFile(pid_t pid, const char* name) {
  const int file =
      open(("/proc/" + std::to_string(pid) + "/" + name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  char buffer[4096];
  const ssize_t size = read(file, buffer, sizeof buffer);
  close(file);
  return size < 0 ? "" : std::string(buffer, size);
}

std::multimap<pid_t, Descendant> ProcessesByParent() {
  std::multimap<pid_t, Descendant> processes;
  DIR* listing = opendir("/proc");
  if (listing == nullptr) return processes;
  while (const dirent* entry = readdir(listing)) {
    Descendant process = {.pid = std::atoi(entry->d_name)};
    if (process.pid <= 0) continue;
    const std::string stat = ReadProcFile(process.pid, "stat");
    // Fields 4, 20 and 24 of proc_pid_stat(5). The name before them may hold anything.
    const size_t name_end = stat.rfind(')');
    pid_t parent = 0;
    int64_t pages = 0;
    if (name_end != std::string::npos &&
        std::sscanf(stat.c_str() + name_end,
                    ") %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64
                    " %*s %*s %*s %" SCNd64,
                    &parent, &process.threads, &pages) == 3) {
      process.resident_bytes = pages * getpagesize();
      processes.emplace(parent, process);
    }
  }
  closedir(listing);
  return processes;
}

// Zero for a process that has ended.
int64_t ResidentBytes(pid_t pid) {
  int64_t pages = 0;
  const bool read = std::sscanf(ReadProcFile(pid, "statm").c_str(), "%*s %" SCNd64, &pages) == 1;
  return read ? pages * getpagesize() : 0;
}

int64_t OwnShare(pid_t pid) {
  const std::string rollup = ReadProcFile(pid, "smaps_rollup");
  int64_t bytes = 0;
  for (const std::string field : {"Pss_Anon:", "Pss_Shmem:"}) {
    const size_t at = rollup.find(field);
    if (at == std::string::npos) return ResidentBytes(pid);
    bytes += std::atoll(rollup.c_str() + at + field.size()) * 1024;
  }
  return bytes;
}

}  // namespace

std::vector<Descendant> FindDescendants() {
  std::multimap<pid_t, Descendant> processes = ProcessesByParent();
  std::vector<Descendant> found;
  const auto add_children_of = [&](pid_t parent) {
    while (auto node = processes.extract(parent)) found.push_back(node.mapped());
  };
  add_children_of(getpid());
  for (size_t i = 0; i < found.size(); ++i) add_children_of(found[i].pid);
  return found;
}

bool HoldMoreThan(const std::vector<Descendant>& processes, int64_t limit) {
  // The resident sizes overstate it, but are far cheaper to get.
  int64_t resident = 0;
  for (const Descendant& process : processes) resident += process.resident_bytes;
  if (resident <= limit) return false;
  std::vector<int64_t> shares;
  shares.reserve(processes.size());
  for (const Descendant& process : processes) shares.push_back(OwnShare(process.pid));
  if (std::reduce(shares.begin(), shares.end()) <= limit) return false;
  // One that ends during the count leaves its share to those that are read after it. So only what
  // a second reading confirms is counted.
  int64_t held = 0;
  for (size_t i = 0; i < shares.size(); ++i)
    held += std::min(shares[i], OwnShare(processes[i].pid));
  return held > limit;
}

}  // namespace fixrunner::executor::launcher
