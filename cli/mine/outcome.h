#pragma once

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// A task as suite.jsonl holds it.
using Row = nlohmann::ordered_json;

// How long a reason to drop a commit stands.
enum class Lasting {
  // It took no run to find, and is found anew each time.
  kOneCommand,
  // Until the flags change, or --retry is given.
  kUntilRetry,
  kUntilFlagsChange,
};

struct Reason {
  // In the JSON and on disk.
  absl::string_view key;
  // To follow a count of commits.
  absl::string_view text;
  Lasting lasting;
};

// In the order in which a commit meets them. Those of a check have its verdict's name.
inline constexpr Reason kReasons[] = {
    {"revert", "a revert", Lasting::kOneCommand},
    {"reverted", "reverted later", Lasting::kOneCommand},
    {"refused", "check refuses it", Lasting::kUntilRetry},
    {"no_code", "edits no code", Lasting::kUntilFlagsChange},
    {"no_tests", "edits no test", Lasting::kUntilFlagsChange},
    {"too_small", "under --min-lines", Lasting::kOneCommand},
    {"too_large", "over --max-lines", Lasting::kOneCommand},
    {"no_instruction", "its message leaves no instruction", Lasting::kOneCommand},
    {"install_failed", "does not install", Lasting::kUntilRetry},
    {"infra_error", "could not be run", Lasting::kUntilRetry},
    {"tampered", "its tests cannot be trusted", Lasting::kUntilFlagsChange},
    {"regressed", "breaks a test", Lasting::kUntilRetry},
    {"not_fixed", "its own tests fail", Lasting::kUntilRetry},
    {"flaky", "its tests are flaky", Lasting::kUntilRetry},
    {"build_failed", "does not build", Lasting::kUntilRetry},
    {"unproven", "its tests pass without the fix", Lasting::kUntilFlagsChange},
    {"no_target", "no hidden test fails steadily without the fix", Lasting::kUntilFlagsChange},
    {"marked", "marked, with --unmarked", Lasting::kUntilFlagsChange},
    {"invalid", "eval calls it invalid", Lasting::kUntilRetry},
};

// Its check was passed, and its trial is still to come.
inline constexpr absl::string_view kPending = "pending";
inline constexpr absl::string_view kKept = "kept";

// What became of one commit.
struct Outcome {
  std::string commit;
  // kPending, kKept or a reason's key.
  std::string state;
  std::string subject;
  std::string message;
  // Its checks, and then its trial.
  std::vector<std::string> runs;
  // When each install that those used had begun, which tells them apart.
  std::set<std::string> installs;
  // A digest of the flags that it was reached under.
  std::string flags;

  void Note(const v1::Run& run);
  // Null unless it was dropped.
  const Reason* reason() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, commit, state, subject, message, runs, installs, flags)

}  // namespace fixrunner::cli
