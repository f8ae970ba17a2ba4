#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace fixrunner {

// In the order of AllSettings().
enum class Setting {
  kHome,
  kLogLevel,
  kHost,
  kPort,
  kAccessToken,
  kGrpcListen,
  kOrchestratorAddress,
  kExecutorListen,
  kExecutorToken,
  kExecutors,
  kDatabaseUrl,
  kUploadRoot,
  kWorkspaceRoot,
  kFixturesRoot,
  kRunnerDefault,
  kMaxParallelRuns,
  kKeepWorkspaces,
  kMaxStdioBytes,
  kUnlockedInstallHours,
  kAllowCustomRepoPaths,
  kAllowedCommands,
  kMaxJsonBytes,
  kMaxUploadBytes,
  kMaxUnpackedBytes,
  kMaxUploadEntries,
  kInstallTimeoutSeconds,
  kTestTimeoutSeconds,
  kBuildTimeoutSeconds,
  kLocalIsolation,
  kLocalForks,
  kLocalTestNetwork,
  kLocalReadOnlyPaths,
  kInstallAllowedHosts,
  kInstallMachineCaches,
  kLimitMemoryMb,
  kLimitProcesses,
  kLimitDiskMb,
  kLimitOutputMb,
  kSnapshotCacheMb,
  kLeaseSeconds,
};

// Bits that say which programs read a setting.
enum Reader : unsigned {
  kGateway = 1,
  kOrchestrator = 2,
  kExecutor = 4,
  kAllServices = kGateway | kOrchestrator | kExecutor,
};

enum class SettingType { kText, kSecret, kFlag, kNumber, kChoice, kList, kPath, kAddress };

struct SettingInfo {
  Setting id;
  absl::string_view key;
  absl::string_view group;
  unsigned readers;
  SettingType type;
  // As shown to users. `<data>` stands for FIXRUNNER_HOME; other words in angle brackets are
  // worked out when the settings are loaded.
  absl::string_view fallback;
  absl::string_view help;
  // Of a number.
  int64_t minimum = 1;
  int64_t maximum = std::numeric_limits<int32_t>::max();
  // Of a choice, with `|` between them.
  absl::string_view choices = {};
  // It changes how a run goes, so a client that asks for another value must not be served.
  bool shapes_runs = false;

  // MAX_STDIO_BYTES gives --max-stdio-bytes.
  std::string FlagName() const;
};

// The one table behind `--help`, `.env.example` and docs/settings.md.
absl::Span<const SettingInfo> AllSettings();
const SettingInfo& InfoOf(Setting setting);

std::string SettingsAsEnvExample();
std::string SettingsAsMarkdown();

}  // namespace fixrunner
