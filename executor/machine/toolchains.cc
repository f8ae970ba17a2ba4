#include "executor/machine/toolchains.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "executor/machine/host_files.h"
#include "executor/machine/version_managers.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// Only these are followed out of the system's folders. The rest of a personal PATH is scripts,
// which may hold secrets.
constexpr const char* kKnownPrograms[] = {
    "node",    "npm",  "npx",   "corepack", "pnpm",   "yarn",  "bun",    "deno",  "python",
    "python3", "pip",  "pip3",  "uv",       "poetry", "go",    "gofmt",  "cargo", "rustc",
    "rustup",  "java", "javac", "mvn",      "gradle", "ruby",  "bundle", "cc",    "c++",
    "gcc",     "g++",  "clang", "make",     "cmake",  "ninja", "git"};

constexpr const char* kSystemPaths[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
    // Programs and libraries.
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/localtime", "/etc/fonts",
    "/etc/services", "/etc/protocols", "/etc/mime.types", "/etc/maven/m2.conf",
    "/etc/maven/logging/simplelogger.properties",
    // Certificates, as Debian, Fedora and Arch keep them. Keys lie beside these.
    "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs",
    "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted", "/etc/crypto-policies",
    "/etc/ca-certificates/extracted"};

// Settings and private source that lie in the system's folders.
constexpr const char* kHiddenSystemPaths[] = {"/usr/etc", "/usr/local/etc", "/usr/src",
                                              "/usr/local/src", "/usr/local/var"};

// Settings in a toolchain's prefix, which may hold credentials.
constexpr const char* kPrefixSettings[] = {"etc/npmrc", "pip.conf", ".condarc",
                                           "conf/settings.xml"};

// Whether a folder is an installation, rather than any folder that has a `bin`.
bool IsToolchainPrefix(const fs::path& prefix) {
  constexpr const char* kSigns[] = {
      "include/node", "lib/node_modules", "lib/cli.js",  "lib/npm.js",  "dist/pnpm.cjs",
      "pkg/tool",     "lib/rustlib",      "lib/modules", "bin/m2.conf", "lib/plugins",
      "lib/ruby",     "lib/gcc",          "lib/clang",   "conda-meta"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return Exists(prefix / sign); }) ||
         !EntriesOf(prefix / "lib", "python").empty() ||
         !EntriesOf(prefix / "lib", "pypy").empty() ||
         !EntriesOf(prefix / "share", "cmake-").empty();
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
  for (const char* name : kKnownPrograms) {
    const auto found = std::ranges::find_if(
        search_path_, [&](const fs::path& folder) { return IsProgram(folder / name); });
    if (found != search_path_.end()) programs_[name] = *found / name;
  }
  if (programs_.contains("rustup") && IsFolder(account.rustup_home())) {
    environment_ = {{"RUSTUP_HOME", account.rustup_home()}, {"RUSTUP_AUTO_INSTALL", "0"}};
  }
  for (const char* name : {"RUSTUP_TOOLCHAIN", "JAVA_HOME"}) {
    if (const std::string value = account.Variable({name}); !value.empty()) {
      environment_[name] = value;
    }
  }
}

fs::path Toolchains::PrefixOf(const std::string& program) const {
  const auto found = programs_.find(program);
  return found == programs_.end() ? "" : RealPath(found->second).parent_path().parent_path();
}

void Toolchains::ShowIn(View& view) const {
  for (const char* path : kSystemPaths) view.Show(path);
  for (const fs::path& folder : EntriesOf("/etc", "java")) {
    view.Show(folder);
    view.Hide(folder / "management/jmxremote.password");
  }
  for (const char* path : kHiddenSystemPaths) view.Hide(path);
  // A service's account may have one of the system's folders for its HOME.
  if (!IsWithin("/usr/bin", home_) && home_ != "/usr/sbin") view.Hide(home_);

  for (const auto& [name, program] : programs_) ShowProgram(program, view);
  if (environment_.contains("JAVA_HOME")) {
    ShowProgram(fs::path(environment_.at("JAVA_HOME")) / "bin/java", view);
  }
  if (environment_.contains("RUSTUP_HOME")) {
    view.Show(environment_.at("RUSTUP_HOME"));
    // rustup's proxies, and the subcommands that `cargo install` put there.
    const fs::path folder = programs_.at("rustup").parent_path();
    if (Exists(folder.parent_path() / "env") && Exists(folder / "rustdoc")) view.Show(folder);
    for (const char* name : {"rustdoc", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver"}) {
      view.Show(folder / name);
    }
  }
}

void Toolchains::ShowProgram(const fs::path& program, View& view) const {
  if (view.Reaches(program)) return;
  view.Show(program);
  const fs::path installation = InstallationOf(RealPath(program));
  // Some install straight into HOME or ~/.local, which hold much else.
  if (!IsFolder(installation) || IsWithin(home_ / ".local", installation)) return;
  view.Show(installation);
  for (const char* file : kPrefixSettings) view.Hide(installation / file);
  // A tool from pipx or uv has a virtual environment of its own, which links to its Python.
  if (Exists(installation / "pyvenv.cfg")) ShowProgram(installation / "bin/python", view);
}

std::vector<fs::path> Toolchains::Landmarks() const {
  std::vector<fs::path> landmarks;
  for (const auto& [name, program] : programs_) landmarks.push_back(program);
  // pip leaves out of a workspace what the machine's Python already has.
  const fs::path python = PrefixOf("python3");
  for (const fs::path& prefix : {python, python / "local"}) {
    if (!prefix.is_absolute()) continue;
    for (const fs::path& library : EntriesOf(prefix / "lib", "python3")) {
      landmarks.push_back(library / "site-packages");
      landmarks.push_back(library / "dist-packages");
    }
  }
  if (environment_.contains("RUSTUP_HOME")) {
    const fs::path rustup = environment_.at("RUSTUP_HOME");
    landmarks.push_back(rustup / "settings.toml");
    for (const fs::path& toolchain : EntriesOf(rustup / "toolchains")) {
      landmarks.push_back(toolchain / "bin/rustc");
    }
  }
  return landmarks;
}

}  // namespace fixrunner::executor
