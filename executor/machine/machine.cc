#include "executor/machine/machine.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/files.h"
#include "common/ids.h"
#include "executor/machine/account.h"
#include "executor/machine/diagnosis.h"
#include "executor/machine/home_layout.h"
#include "executor/machine/host_files.h"
#include "executor/machine/identity.h"
#include "executor/machine/registries.h"
#include "executor/machine/toolchain_table.h"
#include "executor/machine/toolchains.h"
#include "executor/machine/view.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

KeyValues ProxyEnvironment(const UpstreamProxies& proxies) {
  const std::string bypass = absl::StrJoin(proxies.bypass, ",");
  KeyValues variables = {{"http_proxy", proxies.http},   {"HTTP_PROXY", proxies.http},
                         {"https_proxy", proxies.https}, {"HTTPS_PROXY", proxies.https},
                         {"no_proxy", bypass},           {"NO_PROXY", bypass}};
  std::erase_if(variables, [](const auto& variable) { return variable.second.empty(); });
  return variables;
}

// In an image, whose own files must stay in place, what comes from the machine lies here.
constexpr char kLentToImage[] = "/run/fixrunner/machine";

View WithGrants(View view, const Settings& settings, const std::vector<std::string>& granted) {
  for (const std::string& path : settings.List(Setting::kLocalReadOnlyPaths)) view.Show(path);
  for (const std::string& path : granted) view.Show(path);
  // A package puts the fixtures, and so their fixes, under /usr.
  for (const Setting own :
       {Setting::kHome, Setting::kWorkspaceRoot, Setting::kUploadRoot, Setting::kFixturesRoot}) {
    view.Hide(settings.Path(own));
  }
  return view;
}

// The files and folders that the registry settings name, with the paths that they have in an image.
KeyValues LentPaths(const Account& account, const Registries& registries) {
  KeyValues lent;
  const fs::path home = RealPath(account.home());
  for (const fs::path& path : registries.paths) {
    if (IsWithin(home, RealPath(path))) continue;
    lent.emplace(path, absl::StrCat(kLentToImage, "/", lent.size(), path.extension().native()));
  }
  return lent;
}

View MakeView(const Settings& settings, const Account& account, const Toolchains& toolchains,
              const Registries& registries, const std::vector<std::string>& granted = {}) {
  View view;
  toolchains.ShowIn(view);
  view.Show(KitFolder() / "bin");
  const fs::path home = RealPath(account.home());
  for (const fs::path& path : registries.paths) {
    if (!IsWithin(home, RealPath(path))) view.Show(path);
  }
  return WithGrants(std::move(view), settings, granted);
}

fs::path ProgramsOfGrant(const fs::path& path) {
  return path.filename() == "bin" ? path : path / "bin";
}

void Add(const KeyValues& variables, KeyValues& environment) {
  for (const auto& [name, value] : variables) environment[name] = value;
}

// Package managers set the time of modification at will, but not the time of change.
std::string StampOf(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return absl::StrCat(status.st_size, " ", status.st_ctim.tv_sec, " ", status.st_ctim.tv_nsec);
}

// The same on each machine that is set up alike, whenever that was done.
std::string TimelessStampOf(const fs::path& path) {
  constexpr uintmax_t kSmallFile = 256 << 10;
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  std::string stamp = absl::StrCat(RealPath(path).native(), " ", size, " ");
  if (size <= kSmallFile) stamp += ReadFile(path).value_or("");
  for (const fs::path& entry : EntriesOf(path, "")) stamp += entry.native();
  return stamp;
}

}  // namespace

struct Machine::Parts {
  Parts(const Settings& settings, const Account& account)
      : image(account.Variable({"FIXRUNNER_MACHINE_IMAGE"})),
        toolchains(account),
        registries(ReadRegistries(account, toolchains)),
        view(MakeView(settings, account, toolchains, registries)),
        mounts(view.Mounts()),
        read_only_paths(settings.List(Setting::kLocalReadOnlyPaths)),
        lend_caches(settings.Flag(Setting::kInstallMachineCaches)),
        can_fetch(settings.Text(Setting::kToolchainDownloads) != "off"),
        proxy_options{.rule = {.allowed_hosts = settings.List(Setting::kInstallAllowedHosts),
                               .registries = registries.hosts},
                      .upstream = registries.upstream,
                      .named_files = {registries.paths.begin(), registries.paths.end()}},
        agent_paths(settings.List(Setting::kAgentReadOnlyPaths)),
        agent_mounts(
            agent_paths.empty()
                ? mounts
                : MakeView(settings, account, toolchains, registries, agent_paths).Mounts()),
        lent_paths(LentPaths(account, registries)),
        image_mounts(WithGrants({}, settings, {}).Mounts()),
        agent_image_mounts(WithGrants({}, settings, agent_paths).Mounts()) {}

  KeyValues HomeEnvironment(const CommandSite& site) const {
    std::vector<std::string> folders(site.toolchains.search_path.begin(),
                                     site.toolchains.search_path.end());
    folders.insert(folders.end(), toolchains.search_path().begin(), toolchains.search_path().end());
    KeyValues variables = HomeVariables(site.home, site.repo, absl::StrJoin(folders, ":"));
    variables["PATH"] += EndOfPath(site, KitFolder() / "bin");
    return variables;
  }

  // Last, so that an agent's own Python does not stand in for the project's.
  std::string EndOfPath(const CommandSite& site, const fs::path& kit) const {
    std::string end;
    for (const fs::path path : site.is_agent ? agent_paths : std::vector<std::string>()) {
      end += ":" + ProgramsOfGrant(path).native();
    }
    return end + ":" + kit.native();
  }

  KeyValues WithLentPaths(KeyValues texts) const {
    for (auto& [name, text] : texts) {
      if (!absl::StrContains(text, '\0')) absl::StrReplaceAll(lent_paths, &text);
    }
    return texts;
  }

  KeyValues NetworkEnvironment(const CommandSite& site) const {
    if (site.network == CommandNetwork::kNone) return OfflineEnvironment();
    KeyValues variables = registries.online_environment;
    const std::string own = absl::StrCat("http://", kProxyAddress);
    if (site.network == CommandNetwork::kAgent) {
      Add(OfflineEnvironment(), variables);
      Add(ProxyEnvironment({own, own, {"localhost", "127.0.0.1", "::1"}}), variables);
    } else if (site.network == CommandNetwork::kInstall) {
      Add(ProxyEnvironment(site.sandboxed ? UpstreamProxies{own, own} : registries.upstream),
          variables);
    }
    if (site.whole_image) {
      // Its programs are not just installers, and call servers of their own.
      Add(ProxyEnvironment({.bypass = {"localhost", "127.0.0.1", "::1"}}), variables);
      variables["NODE_USE_ENV_PROXY"] = "1";
    }
    return variables;
  }

  std::string image;
  Toolchains toolchains;
  Registries registries;
  View view;
  std::vector<Mount> mounts;
  std::vector<std::string> read_only_paths;
  bool lend_caches;
  bool can_fetch;
  ProxyOptions proxy_options;
  std::vector<std::string> agent_paths;
  std::vector<Mount> agent_mounts;
  KeyValues lent_paths;
  std::vector<Mount> image_mounts;
  std::vector<Mount> agent_image_mounts;
};

Machine::Machine(const Settings& settings, const KeyValues& environment)
    : parts_(std::make_unique<Parts>(settings, Account(environment))) {}

Machine::~Machine() = default;

CommandPlan Machine::Plan(const CommandSite& site) const {
  CommandPlan plan{.argv = site.argv, .environment = CleanEnvironment()};
  Add(IdentityVariables(site), plan.environment);
  Add(parts_->HomeEnvironment(site), plan.environment);
  // A test that moves HOME expects the cache to follow, and a sandbox's user is never root.
  if (site.sandboxed) plan.environment.erase("XDG_CACHE_HOME");
  Add(parts_->toolchains.environment(), plan.environment);
  Add(parts_->registries.environment, plan.environment);
  Add(parts_->NetworkEnvironment(site), plan.environment);
  Add(site.toolchains.environment, plan.environment);
  if (site.sandboxed) {
    plan.mounts = site.is_agent ? parts_->agent_mounts : parts_->mounts;
    std::ranges::copy(site.toolchains.mounts, std::back_inserter(plan.mounts));
    for (Mount& file : IdentityFiles(site)) {
      const bool is_taken = std::ranges::any_of(plan.mounts, [&](const Mount& shown) {
        return IsWithin(file.path, shown.path) || IsWithin(shown.path, file.path);
      });
      if (!is_taken) plan.mounts.push_back(std::move(file));
    }
  }
  for (const ToolchainRow& row : ToolchainTable()) {
    if (row.adjust_environment != nullptr) row.adjust_environment(site, plan.environment);
  }
  if (site.network == CommandNetwork::kInstall && !site.argv.empty()) {
    PlanCaches(parts_->registries, site, parts_->lend_caches, plan);
    // A wrapper would turn a missing program into an exit code.
    if (!Finds(site.argv[0], site.sandboxed)) plan.argv = site.argv;
  }
  return plan;
}

CommandPlan Machine::PlanInImage(const CommandSite& site,
                                 const KeyValues& image_environment) const {
  using enum Mount::Kind;
  const fs::path kit = fs::path(kLentToImage) / "bin";
  CommandPlan plan{.argv = site.argv,
                   .environment = CleanEnvironment(),
                   .mounts = site.is_agent ? parts_->agent_image_mounts : parts_->image_mounts};
  KeyValues& environment = plan.environment;
  // Nothing else would bring it the Python that a script asks uv for.
  if (site.whole_image) environment.erase("UV_PYTHON_DOWNLOADS");
  Add(parts_->WithLentPaths(parts_->registries.environment), environment);
  Add(image_environment, environment);
  Add(parts_->WithLentPaths(parts_->NetworkEnvironment(site)), environment);
  environment["HOME"] = site.home;
  std::string& path = environment["PATH"];
  if (!site.whole_image) path = HomeVariables(site.home, site.repo, path)["PATH"];
  path += parts_->EndOfPath(site, kit);
  for (const ToolchainRow& row : ToolchainTable()) {
    if (row.adjust_environment != nullptr) row.adjust_environment(site, environment);
  }
  Add(site.toolchains.environment, environment);
  std::ranges::copy(site.toolchains.mounts, std::back_inserter(plan.mounts));
  plan.mounts.push_back({kReadOnly, kit, KitFolder() / "bin"});
  for (Mount& file : IdentityFiles(site)) {
    const fs::path name = file.path.filename();
    if (name == "hosts" || name == "hostname" || name == "resolv.conf") {
      plan.mounts.push_back(std::move(file));
    }
  }
  if (site.network == CommandNetwork::kNone) return plan;
  for (const auto& [own, seen] : parts_->lent_paths) plan.mounts.push_back({kReadOnly, seen, own});
  if (site.network != CommandNetwork::kInstall) return plan;
  // What the machine's caches hold was built for the machine.
  if (!site.whole_image) PlanCaches(parts_->registries, site, /*lend=*/false, plan);
  // apt would download as another user, and there is only one.
  const std::string apt_settings = absl::StrCat(kLentToImage, "/apt.conf");
  plan.mounts.push_back({kText, apt_settings, "APT::Sandbox::User \"root\";\n"});
  environment.insert({{"APT_CONFIG", apt_settings}, {"DEBIAN_FRONTEND", "noninteractive"}});
  return plan;
}

KeyValues Machine::HomeFilesInImage() const { return parts_->WithLentPaths(HomeFiles()); }

const KeyValues& Machine::HomeFiles() const { return parts_->registries.home_files; }

const ProxyOptions& Machine::proxy_options() const { return parts_->proxy_options; }

ProxyOptions Machine::AgentProxyOptions(const std::vector<std::string>& hosts) const {
  ProxyOptions options{.rule = {.allowed_hosts = hosts,
                                .setting = std::string(InfoOf(Setting::kAgentAllowedHosts).key)},
                       .upstream = parts_->registries.upstream};
  // As a registry, a server on this machine gets its own port in the sandbox.
  for (const std::string& host : hosts) {
    if (const auto server = ParseHostPort(host)) options.rule.registries.push_back(*server);
  }
  return options;
}

bool Machine::IsGrantedProgram(const std::string& name) const {
  return std::ranges::any_of(parts_->agent_paths, [&](const std::string& path) {
    return IsProgram(ProgramsOfGrant(path) / name);
  });
}

bool Machine::Finds(absl::string_view program, bool sandboxed) const {
  const fs::path name = std::string(program);
  const auto runs = [&](const fs::path& path) {
    return IsProgram(path) && (!sandboxed || parts_->view.Reaches(path));
  };
  if (absl::StrContains(program, '/')) return name.is_relative() || runs(name);
  return runs(KitFolder() / "bin" / name) ||
         std::ranges::any_of(parts_->toolchains.search_path(),
                             [&](const fs::path& folder) { return runs(folder / name); });
}

const Toolchains& Machine::toolchains() const { return parts_->toolchains; }

std::vector<Mount> Machine::MountsFor(const fs::path& program) const {
  View view = parts_->view;
  parts_->toolchains.ShowProgram(program, view);
  std::vector<Mount> mounts = view.Mounts();
  std::erase_if(mounts,
                [&](const Mount& one) { return std::ranges::count(parts_->mounts, one) > 0; });
  return mounts;
}

std::string Machine::Fingerprint() const {
  Digest digest;
  const Registries& registries = parts_->registries;
  for (const KeyValues* values :
       {&registries.home_files, &registries.environment, &registries.online_environment,
        &parts_->toolchains.environment()}) {
    digest.Add(absl::StrJoin(*values, "\n", absl::PairFormatter("=")));
  }
  digest.Add(absl::StrJoin(parts_->proxy_options.rule.allowed_hosts, ","));
  for (const Mount& mount : parts_->mounts) {
    if (mount.kind == Mount::Kind::kReadOnly) digest.Add(mount.source);
  }
  std::vector<fs::path> watched = parts_->toolchains.WatchedPaths();
  watched.insert(watched.end(), registries.paths.begin(), registries.paths.end());
  for (const fs::path& path : watched) {
    digest.Add(path.native())
        .Add(parts_->image.empty() ? StampOf(path) : parts_->image + TimelessStampOf(path));
  }
  return digest.Hex();
}

std::vector<v1::Finding> Machine::Diagnose() const {
  std::vector<v1::Finding> findings =
      DiagnoseToolchains(*this, parts_->toolchains, parts_->can_fetch);
  std::ranges::move(DiagnoseRegistries(parts_->registries), std::back_inserter(findings));
  std::ranges::move(DiagnoseReadOnlyPaths(parts_->read_only_paths), std::back_inserter(findings));
  return findings;
}

}  // namespace fixrunner::executor
