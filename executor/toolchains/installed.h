#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "executor/machine/account.h"
#include "executor/machine/machine.h"
#include "executor/toolchains/kinds.h"

namespace fixrunner::executor {

struct Installation {
  // As it tells it, such as `3.11.7` or `1.97.0-nightly`. Empty if it does not.
  std::string version;
  // Empty for one that was fetched.
  std::filesystem::path program;

  std::filesystem::path prefix() const { return program.parent_path().parent_path(); }
};

// The versions that the machine has of its own. A program is asked for its version once, and again
// when it has changed. Safe to use from any thread.
class InstalledToolchains {
 public:
  // Both must outlive it.
  InstalledToolchains(const Machine& machine, const Account& account)
      : machine_(machine), account_(account) {}

  // The one that commands get unless another is chosen.
  std::optional<Installation> Default(const ToolchainKind& kind);
  // Those of version managers, which may include the default.
  std::vector<Installation> Others(const ToolchainKind& kind);

 private:
  struct Answer {
    std::string stamp;
    std::string version;
  };

  std::filesystem::path DefaultProgram(const ToolchainKind& kind) const;
  std::string VersionOf(const ToolchainKind& kind, const std::filesystem::path& program);
  std::string Ask(const ToolchainKind& kind, const std::filesystem::path& program) const;

  const Machine& machine_;
  const Account& account_;

  std::mutex mutex_;
  std::map<std::filesystem::path, Answer> answers_;  // By program. Guarded by mutex_.
};

}  // namespace fixrunner::executor
