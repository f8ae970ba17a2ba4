#include "common/settings_table.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace fixrunner {
namespace {

using enum Setting;
using enum SettingType;

constexpr int64_t kAny = std::numeric_limits<int32_t>::max();
constexpr int64_t kTebibyte = int64_t{1} << 40;
constexpr int64_t kDay = int64_t{24} * 60 * 60;
constexpr absl::string_view kServices = "Services";
constexpr absl::string_view kStorage = "Storage";
constexpr absl::string_view kRuns = "Runs";
constexpr absl::string_view kNetworkClients = "Limits on network clients";
constexpr absl::string_view kSandbox = "Local runner";

constexpr SettingInfo ShapesRuns(SettingInfo info) {
  info.shapes_runs = true;
  return info;
}

constexpr SettingInfo kTable[] = {
    {kHome, "FIXRUNNER_HOME", kServices, kAllServices, kPath, "<XDG data folder>/fixrunner",
     "The data folder."},
    ShapesRuns({kLogLevel, "LOG_LEVEL", kServices, kAllServices, kChoice, "info",
                "How much the services log.", 0, 0, "debug|info|warn|error|off"}),
    {kHost, "HOST", kServices, kGateway, kText, "127.0.0.1",
     "Where the gateway listens. Any address beyond loopback needs ACCESS_TOKEN."},
    {kPort, "PORT", kServices, kGateway, kNumber, "8787", "The gateway's port.", 1, 65535},
    {kAccessToken, "ACCESS_TOKEN", kServices, kGateway | kOrchestrator, kSecret, "",
     "What REST and gRPC clients must send as `Authorization: Bearer`."},
    {kGrpcListen, "GRPC_LISTEN", kServices, kOrchestrator, kAddress, "127.0.0.1:8788",
     "The orchestrator's public listener, or `off`. Port 0 picks a free one. Any address beyond "
     "loopback needs ACCESS_TOKEN."},
    {kOrchestratorAddress, "ORCHESTRATOR_ADDRESS", kServices, kGateway, kText, "<GRPC_LISTEN>",
     "Where the gateway finds the orchestrator."},
    {kExecutorListen, "EXECUTOR_LISTEN", kServices, kExecutor | kOrchestrator, kAddress,
     "unix:<data>/sockets/executor.sock",
     "Where the executor listens. Any TCP address needs EXECUTOR_TOKEN."},
    {kExecutorToken, "EXECUTOR_TOKEN", kServices, kExecutor | kOrchestrator, kSecret, "",
     "What the orchestrator must send to the executor."},
    ShapesRuns({kExecutors, "EXECUTORS", kServices, kOrchestrator, kAddress, "<EXECUTOR_LISTEN>",
                "The address of the executor that the orchestrator uses."}),

    ShapesRuns({kDatabaseUrl, "DATABASE_URL", kStorage, kOrchestrator, kPath,
                "<data>/fixrunner.sqlite", "The SQLite file: a path, not a URL."}),
    ShapesRuns({kUploadRoot, "UPLOAD_ROOT", kStorage, kOrchestrator, kPath, "<data>/uploads",
                "Where sources are stored."}),
    ShapesRuns({kWorkspaceRoot, "WORKSPACE_ROOT", kStorage, kExecutor, kPath, "<data>/workspaces",
                "Where workspaces and snapshots are."}),
    ShapesRuns({kFixturesRoot, "FIXTURES_ROOT", kStorage, kOrchestrator, kPath,
                "<installation>/share/fixrunner/fixtures", "One folder for each fixture."}),

    ShapesRuns({kRunnerDefault, "RUNNER_DEFAULT", kRuns, kOrchestrator, kChoice, "local",
                "The runner of a request that names none.", 0, 0, "local"}),
    ShapesRuns({kMaxParallelRuns, "MAX_PARALLEL_RUNS", kRuns, kOrchestrator, kNumber, "4",
                "How many runs go at once. The rest wait in arrival order.", 1, 256}),
    ShapesRuns({kKeepWorkspaces, "KEEP_WORKSPACES", kRuns, kOrchestrator, kFlag, "false",
                "Keep each run's last test workspace until `fixrunner gc`."}),
    ShapesRuns({kMaxStdioBytes, "MAX_STDIO_BYTES", kRuns, kOrchestrator, kNumber, "200000",
                "How much of each output stream is stored: its head and its tail.", 1024,
                int64_t{16} << 20}),
    ShapesRuns({kUnlockedInstallHours, "UNLOCKED_INSTALL_HOURS", kRuns, kOrchestrator, kNumber,
                "24", "How long an install without a lockfile is reused."}),

    {kAllowCustomRepoPaths, "ALLOW_CUSTOM_REPO_PATHS", kNetworkClients, kOrchestrator, kFlag,
     "false", "Let them name a folder on the orchestrator's machine as the source."},
    {kAllowedCommands, "ALLOWED_COMMANDS", kNetworkClients, kOrchestrator, kList,
     "npm,npx,node,pnpm,yarn,python3,go,cargo", "The programs that their commands may start with."},
    {kMaxJsonBytes, "MAX_JSON_BYTES", kNetworkClients, kGateway, kNumber, "2097152",
     "The largest JSON body.", 1024, int64_t{64} << 20},
    {kMaxUploadBytes, "MAX_UPLOAD_BYTES", kNetworkClients, kGateway | kOrchestrator, kNumber,
     "52428800", "An archive must be smaller than this.", 1, kTebibyte},
    {kMaxUnpackedBytes, "MAX_UNPACKED_BYTES", kNetworkClients, kOrchestrator, kNumber, "104857600",
     "The largest source, unpacked.", 1, kTebibyte},
    {kMaxUploadEntries, "MAX_UPLOAD_ENTRIES", kNetworkClients, kOrchestrator, kNumber, "5000",
     "The most entries in a source."},
    {kInstallTimeoutSeconds, "INSTALL_TIMEOUT_SECONDS", kNetworkClients, kOrchestrator, kNumber,
     "120", "The default and longest time for their installs.", 1, kDay},
    {kTestTimeoutSeconds, "TEST_TIMEOUT_SECONDS", kNetworkClients, kOrchestrator, kNumber, "60",
     "The same for each run of their tests.", 1, kDay},
    {kBuildTimeoutSeconds, "BUILD_TIMEOUT_SECONDS", kNetworkClients, kOrchestrator, kNumber, "60",
     "The same for their builds.", 1, kDay},

    ShapesRuns({kLocalIsolation, "LOCAL_ISOLATION", kSandbox, kExecutor, kChoice, "sandbox",
                "With `sandbox` on a kernel that refuses one, only built-in fixtures run, by plain "
                "spawn. With `none` everything runs with the executor's own rights.",
                0, 0, "sandbox|none"}),
    ShapesRuns({kLocalForks, "LOCAL_FORKS", kSandbox, kExecutor, kChoice, "auto",
                "How a snapshot is forked. `auto` takes overlays where they work.", 0, 0,
                "auto|overlay|copy"}),
    ShapesRuns({kLocalTestNetwork, "LOCAL_TEST_NETWORK", kSandbox, kExecutor, kFlag, "false",
                "Give tests and builds the machine's network."}),
    ShapesRuns({kLocalReadOnlyPaths, "LOCAL_READ_ONLY_PATHS", kSandbox, kExecutor, kList, "",
                "More absolute paths that commands may read."}),
    ShapesRuns({kInstallAllowedHosts, "INSTALL_ALLOWED_HOSTS", kSandbox, kExecutor | kOrchestrator,
                kList, "",
                "The only hosts that installs may reach: `host`, `host:port` or `*.domain`. Unset: "
                "public addresses and the configured registries."}),
    ShapesRuns({kInstallMachineCaches, "INSTALL_MACHINE_CACHES", kSandbox, kExecutor, kFlag, "true",
                "Let installs read the machine's package caches, private packages included."}),
    ShapesRuns({kLimitMemoryMb, "LIMIT_MEMORY_MB", kSandbox, kExecutor, kNumber, "4096",
                "Memory of one command and its children.", 16, kAny}),
    ShapesRuns({kLimitProcesses, "LIMIT_PROCESSES", kSandbox, kExecutor, kNumber, "2048",
                "Their processes and threads.", 8, 4'000'000}),
    ShapesRuns({kLimitDiskMb, "LIMIT_DISK_MB", kSandbox, kExecutor, kNumber, "8192",
                "What they may write to the workspace."}),
    ShapesRuns({kLimitOutputMb, "LIMIT_OUTPUT_MB", kSandbox, kExecutor, kNumber, "4096",
                "What they may print."}),
    ShapesRuns({kSnapshotCacheMb, "SNAPSHOT_CACHE_MB", kSandbox, kExecutor, kNumber, "10240",
                "The size of the snapshot cache. The least recently used go first.", 0, kAny}),
    ShapesRuns({kLeaseSeconds, "LEASE_SECONDS", kSandbox, kExecutor, kNumber, "30",
                "How long a workspace outlives an orchestrator that has gone.", 1, kDay}),
};

constexpr bool IsInOrder() {
  for (size_t i = 0; i < std::size(kTable); ++i) {
    if (static_cast<size_t>(kTable[i].id) != i) return false;
  }
  return true;
}
static_assert(IsInOrder());

std::string HelpWithChoices(const SettingInfo& info) {
  if (info.type == kList) return absl::StrCat(info.help, " Separate them with commas.");
  if (info.type != kChoice) return std::string(info.help);
  return absl::StrCat(info.help, " One of: `", absl::StrReplaceAll(info.choices, {{"|", "`, `"}}),
                      "`.");
}

}  // namespace

std::string SettingInfo::FlagName() const {
  return absl::StrCat("--", absl::StrReplaceAll(absl::AsciiStrToLower(key), {{"_", "-"}}));
}

absl::Span<const SettingInfo> AllSettings() { return kTable; }

const SettingInfo& InfoOf(Setting setting) { return kTable[static_cast<size_t>(setting)]; }

std::string SettingsAsEnvExample() {
  std::string text = "# Copy to .env and edit. Written by `fixrunner settings --example`.\n";
  absl::string_view group;
  for (const SettingInfo& info : kTable) {
    if (std::exchange(group, info.group) != info.group)
      absl::StrAppend(&text, "\n## ", group, "\n");
    absl::StrAppend(&text, "\n# ", HelpWithChoices(info), "\n");
    if (absl::StrContains(info.fallback, '<')) {
      absl::StrAppend(&text, "# Default: ", info.fallback, "\n#", info.key, "=\n");
    } else {
      absl::StrAppend(&text, "#", info.key, "=", info.fallback, "\n");
    }
  }
  return text;
}

std::string SettingsAsMarkdown() {
  std::string text;
  absl::string_view group;
  for (const SettingInfo& info : kTable) {
    if (std::exchange(group, info.group) != info.group) {
      absl::StrAppend(&text, text.empty() ? "" : "\n", "## ", group,
                      "\n\n| Key | Default | Meaning |\n|---|---|---|\n");
    }
    absl::StrAppend(&text, "| `", info.key, "` | ",
                    info.fallback.empty() ? "unset" : absl::StrCat("`", info.fallback, "`"), " | ",
                    HelpWithChoices(info), " |\n");
  }
  return text;
}

}  // namespace fixrunner
