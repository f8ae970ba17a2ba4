#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/settings.h"
#include "executor/machine/mount.h"
#include "executor/proxy/install_proxy.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::executor {

enum class CommandNetwork {
  // A loopback of its own.
  kNone,
  // The machine's: LOCAL_TEST_NETWORK, or plain spawn.
  kMachine,
  // An install. In a sandbox it has a loopback of its own, on which the launcher runs the Relay to
  // an InstallProxy. By plain spawn it has the machine's network, and no proxy of ours.
  kInstall,
  // The same, to an agent's hosts alone.
  kAgent,
};

class Toolchains;

// What commands get in place of the machine's default toolchains.
struct ToolchainAdditions {
  // Before the machine's PATH.
  std::vector<std::filesystem::path> search_path;
  KeyValues environment;
  std::vector<Mount> mounts;
};

// A command, and where it is to run. Paths are as the command sees them.
struct CommandSite {
  std::vector<std::string> argv;
  std::filesystem::path repo;
  std::filesystem::path home;
  // Read only for a sandboxed install: an empty, writable folder, best on disk, that is in no
  // snapshot and goes when the command ends. Download caches lie under it.
  std::filesystem::path throwaway;
  CommandNetwork network = CommandNetwork::kNone;
  bool sandboxed = true;
  // It gets AGENT_READ_ONLY_PATHS.
  bool is_agent = false;
  // Whether bubblewrap can make a kThrowawayOverlay, which it may also where forks are copies.
  // Without them, npm, Yarn and pip start with empty caches. By plain spawn, which can write
  // anywhere, they use the machine's own.
  bool overlays = true;
  ToolchainAdditions toolchains;
  // As in Placement: the image keeps its own PATH and caches.
  bool whole_image = false;
};

struct CommandPlan {
  // What to run. It may wrap the site's argv.
  std::vector<std::string> argv;
  // The whole environment but TMPDIR. The request's variables go on top.
  KeyValues environment;
  // All that the sandbox shows of the machine, /usr, /bin and /etc included. Make them in order,
  // after /tmp and the throwaway folder, since some may lie under those. Empty for plain spawn.
  std::vector<Mount> mounts;
};

// What commands get from this machine: its toolchains, registries and package caches, less its
// secrets. Safe to use from any thread.
class Machine {
 public:
  // `environment` is the operator's. Reads a few small files and runs no program. What is missing
  // or unreadable is left out, and shows in Diagnose.
  Machine(const Settings& settings, const KeyValues& environment);
  ~Machine();

  CommandPlan Plan(const CommandSite& site) const;
  // For a sandbox whose root is an image with these variables. Of the machine it gets only the
  // registry settings, the paths that the operator grants, and uv.
  CommandPlan PlanInImage(const CommandSite& site, const KeyValues& image_environment) const;

  // The package managers' settings, less credentials: contents by path relative to HOME. Write
  // them, and their parent folders, into the HOME of each workspace that is not a fork.
  const KeyValues& HomeFiles() const;
  KeyValues HomeFilesInImage() const;

  // For InstallProxy::Start.
  const ProxyOptions& proxy_options() const;
  ProxyOptions AgentProxyOptions(const std::vector<std::string>& hosts) const;

  // Whether a command would find the program among the machine's. True for a relative path with a
  // slash, which only a workspace can answer.
  bool Finds(absl::string_view program, bool sandboxed) const;
  // Whether AGENT_READ_ONLY_PATHS put it on an agent's PATH.
  bool IsGrantedProgram(const std::string& name) const;

  const Toolchains& toolchains() const;
  // What a sandbox needs, besides its usual mounts, to run a program that is not on PATH.
  std::vector<Mount> MountsFor(const std::filesystem::path& program) const;

  // For snapshot keys: the registry settings as they were read, and the toolchains as they are now.
  // Costs a few dozen stat calls.
  std::string Fingerprint() const;

  // For the doctor. Slow: it asks each toolchain for its version.
  std::vector<v1::Finding> Diagnose() const;

 private:
  struct Parts;
  std::unique_ptr<const Parts> parts_;
};

}  // namespace fixrunner::executor
