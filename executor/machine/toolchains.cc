#include "executor/machine/toolchains.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_split.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toolchain_table.h"
#include "executor/machine/version_managers.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSystemPaths[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
    // Programs and libraries.
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/localtime", "/etc/fonts",
    "/etc/services", "/etc/protocols", "/etc/mime.types", "/etc/timezone", "/etc/shells",
    "/etc/debian_version", "/etc/lsb-release",
    // How many processors there are.
    "/sys/devices/system/cpu",
    // Certificates, as Debian, Fedora, Arch and SUSE keep them. Keys lie beside these.
    "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs",
    "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted", "/etc/crypto-policies",
    "/etc/ca-certificates/extracted", "/etc/ssl/ca-bundle.pem"};

// Settings and private source that lie in the system's folders.
constexpr const char* kHiddenSystemPaths[] = {"/usr/etc", "/usr/local/etc", "/usr/src",
                                              "/usr/local/src", "/usr/local/var"};

// Whether a folder is an installation, rather than any folder that has a `bin`.
bool IsToolchainPrefix(const fs::path& prefix) {
  const auto has = [&](const std::string& sign) {
    if (!sign.ends_with('*')) return Exists(prefix / sign);
    const fs::path start = prefix / sign.substr(0, sign.size() - 1);
    return !EntriesOf(start.parent_path(), start.filename().native()).empty();
  };
  return std::ranges::any_of(ToolchainTable(), [&](const ToolchainRow& row) {
    return std::ranges::any_of(row.prefix_signs, has);
  });
}

// The folder that holds all of a program's files, or the program alone.
fs::path InstallationOf(const fs::path& real_program) {
  fs::path folder;
  for (const fs::path& name : real_program) {
    // Homebrew's programs link to each other's libraries through its prefix.
    if (name == "Cellar") return folder;
    folder /= name;
    if (name == "node_modules") return folder;
  }
  const fs::path prefix = real_program.parent_path().parent_path();
  return real_program.parent_path().filename() == "bin" && IsToolchainPrefix(prefix) ? prefix
                                                                                     : real_program;
}

std::vector<fs::path> SearchPath(const Account& account) {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    // A virtual environment has the operator's packages, and refuses `pip install --user`.
    const bool is_virtual = Exists(folder.parent_path() / "pyvenv.cfg");
    if (!is_virtual && IsFolder(folder) && std::ranges::count(folders, folder) == 0) {
      folders.push_back(folder);
    }
  };
  std::string path = account.Variable({"PATH"});
  if (path.empty()) path = "/usr/local/bin:/usr/bin:/bin";
  for (const absl::string_view entry : absl::StrSplit(path, ':')) {
    const fs::path folder = (account.Expand(entry) / "").lexically_normal().parent_path();
    if (!folder.is_absolute()) continue;
    std::ranges::for_each(BehindShims(folder, account).value_or(std::vector{folder}), add);
  }
  return folders;
}

}  // namespace

Toolchains::Toolchains(const Account& account)
    : home_(RealPath(account.home())), search_path_(SearchPath(account)) {
  for (const ToolchainRow& row : ToolchainTable()) {
    for (const std::string& name : row.programs) {
      const auto found = std::ranges::find_if(
          search_path_, [&](const fs::path& folder) { return IsProgram(folder / name); });
      if (found != search_path_.end()) programs_[name] = *found / name;
    }
    for (const std::string& name : row.passed_variables) {
      if (const std::string value = account.Variable({name}); !value.empty())
        environment_[name] = value;
    }
    if (row.locate != nullptr) environment_.merge(row.locate(account, *this));
  }
}

fs::path Toolchains::PathOf(const std::string& program) const {
  const auto found = programs_.find(program);
  return found == programs_.end() ? "" : found->second;
}

fs::path Toolchains::PrefixOf(const std::string& program) const {
  return RealPath(PathOf(program)).parent_path().parent_path();
}

void Toolchains::ShowIn(View& view) const {
  for (const char* path : kSystemPaths) view.Show(path);
  for (const char* path : kHiddenSystemPaths) view.Hide(path);
  // A service's account may have one of the system's folders for its HOME.
  if (!IsWithin("/usr/bin", home_) && home_ != "/usr/sbin") view.Hide(home_);

  for (const auto& [name, program] : programs_) ShowProgram(program, view);
  for (const ToolchainRow& row : ToolchainTable()) {
    if (row.show != nullptr) row.show(*this, view);
  }
}

void Toolchains::ShowProgram(const fs::path& program, View& view) const {
  if (view.Reaches(program)) return;
  view.Show(program);
  const fs::path installation = InstallationOf(RealPath(program));
  // Some install straight into HOME or ~/.local, which hold much else.
  if (!IsFolder(installation) || IsWithin(home_ / ".local", installation)) return;
  view.Show(installation);
  for (const ToolchainRow& row : ToolchainTable()) {
    for (const std::string& file : row.prefix_settings) view.Hide(installation / file);
  }
  // A tool from pipx or uv has a virtual environment of its own, which links to its Python.
  if (Exists(installation / "pyvenv.cfg")) ShowProgram(installation / "bin/python", view);
}

std::vector<fs::path> Toolchains::WatchedPaths() const {
  std::vector<fs::path> paths;
  for (const auto& [name, program] : programs_) paths.push_back(program);
  for (const ToolchainRow& row : ToolchainTable()) {
    if (row.watched_paths != nullptr)
      std::ranges::move(row.watched_paths(*this), std::back_inserter(paths));
  }
  return paths;
}

}  // namespace fixrunner::executor
