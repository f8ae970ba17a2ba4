#include "executor/toolchains/kinds.h"

#include <re2/re2.h>

#include <algorithm>

#include "executor/machine/host_files.h"
#include "executor/machine/toml_file.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// Adds the places of asdf and mise, which have names of their own for each tool.
std::vector<InstallationPlace> WithManagers(const std::string& asdf, const std::string& mise,
                                            std::vector<InstallationPlace> places) {
  places.push_back({"ASDF_DATA_DIR", "~/.asdf", "installs/" + asdf});
  places.push_back({"MISE_DATA_DIR", "~/.local/share/mise", "installs/" + mise});
  return places;
}

void ActivateNode(const Activation& node, KeyValues& environment) {
  // Addons must be built against this version's headers, which need no download.
  if (!node.prefix.empty()) environment["npm_package_config_node_gyp_nodedir"] = node.prefix;
}

void ActivateGo(const Activation& go, KeyValues& environment) {
  if (go.prefix.empty()) return;
  environment["GOTOOLCHAIN"] = "local";
  if (!IsFolder(go.real_prefix / "conda-meta")) return;
  // The channel's builds name its own compilers, or turn cgo off.
  environment["GOROOT"] = go.prefix / "go";
  environment["CC"] = "cc";
  environment["CXX"] = "c++";
  environment["CGO_ENABLED"] = go.machine.PathOf("cc").empty() ? "0" : "1";
}

// Left to itself, rustup would follow a rust-toolchain file to a version that it lacks.
void ActivateRust(const Activation& rust, KeyValues& environment) {
  const KeyValues& own = rust.machine.environment();
  if (!rust.prefix.empty()) {
    environment["RUSTUP_TOOLCHAIN"] = rust.prefix;
  } else if (own.contains("RUSTUP_HOME") && !own.contains("RUSTUP_TOOLCHAIN")) {
    const toml::table settings = ReadToml(fs::path(own.at("RUSTUP_HOME")) / "settings.toml");
    if (const auto name = settings["default_toolchain"].value<std::string>()) {
      environment["RUSTUP_TOOLCHAIN"] = *name;
    }
  }
}

void ActivateJava(const Activation& java, KeyValues& environment) {
  if (java.prefix.empty()) return;
  const bool is_nested = IsFolder(java.real_prefix / "lib/jvm/bin");
  environment["JAVA_HOME"] = is_nested ? java.prefix / "lib/jvm" : java.prefix;
}

// Java 8 calls itself 1.8.0_392.
std::string JavaVersion(const fs::path& prefix) {
  std::string version = AssignmentsOf(prefix / "release")["JAVA_VERSION"];
  RE2::Replace(&version, R"(^1\.(\d)\.0_)", R"(\1.0.)");
  if (IsStable(version) && version.find('.') == std::string::npos) version += ".0.0";
  return version;
}

std::string GradleVersion(const fs::path& prefix) {
  const std::vector<fs::path> jars = EntriesOf(prefix / "lib", "gradle-launcher-");
  return jars.empty() ? "" : jars.front().stem().native();
}

}  // namespace

const std::vector<ToolchainKind>& ToolchainKinds() {
  static const auto& kinds = *new std::vector<ToolchainKind>{
      {.name = "python",
       .programs = {"python3", "python"},
       .short_versions = VersionRange::ShortVersions::kPadded,
       .places = WithManagers(
           "python/[0-9]*[0-9]", "python/[0-9]*[0-9]",
           {{"PYENV_ROOT", "~/.pyenv", "versions/[0-9]*[0-9]"},
            {"UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "cpython-*[0-9]-linux-*"}}),
       .package = "python",
       .companions = {"pip"}},
      {.name = "uv", .programs = {"uv"}, .package = "uv"},
      {.name = "node",
       .programs = {"node"},
       .series_parts = 1,
       .places = WithManagers("nodejs/*", "node/*",
                              {{"NVM_DIR", "~/.nvm", "versions/node/*"},
                               {"FNM_DIR", "~/.local/share/fnm", "node-versions/*/installation"},
                               {"NODENV_ROOT", "~/.nodenv", "versions/*"},
                               {"VOLTA_HOME", "~/.volta", "tools/image/node/*"}}),
       .package = "nodejs",
       .activate = ActivateNode},
      {.name = "bun", .programs = {"bun"}, .series_parts = 1, .package = "bun"},
      {.name = "go",
       .programs = {"go"},
       .version_argument = "version",
       .places =
           WithManagers("golang/*/go", "go/*", {{"", "~/sdk", "go*"}, {"", "/usr/lib", "go-*"}}),
       .package = "go",
       .alone = true,
       .activate = ActivateGo},
      {.name = "rust",
       .programs = {"rustc"},
       .places = {{"RUSTUP_HOME", "~/.rustup", "toolchains/*"}},
       .package = "rust",
       .alone = true,
       .activate = ActivateRust},
      {.name = "java",
       .programs = {"javac"},
       .series_parts = 1,
       .read_version = JavaVersion,
       .home_variable = "JAVA_HOME",
       .places = WithManagers(
           "java/*", "java/*",
           {{"", "/usr/lib/jvm", "*"}, {"SDKMAN_DIR", "~/.sdkman", "candidates/java/*"}}),
       .package = "openjdk",
       .activate = ActivateJava},
      {.name = "maven",
       .programs = {"mvn"},
       .series_parts = 1,
       .places = {{"SDKMAN_DIR", "~/.sdkman", "candidates/maven/*"}},
       .package = "maven",
       .alone = true},
      {.name = "gradle",
       .programs = {"gradle"},
       .series_parts = 1,
       .read_version = GradleVersion,
       .places = {{"SDKMAN_DIR", "~/.sdkman", "candidates/gradle/*"}},
       .package = "gradle",
       .alone = true},
      {.name = "cmake", .programs = {"cmake"}, .package = "cmake"},
      {.name = "ninja", .programs = {"ninja"}, .package = "ninja"},
  };
  return kinds;
}

const ToolchainKind& PackagesKind() {
  static const auto& kind = *new ToolchainKind{
      .name = "conda", .activate = [](const Activation& packages, KeyValues& environment) {
        environment["CONDA_PREFIX"] = packages.prefix;
      }};
  return kind;
}

const ToolchainKind& RegistryClientKind() {
  static const auto& kind =
      *new ToolchainKind{.name = "crane", .programs = {"crane"}, .package = "crane"};
  return kind;
}

const ToolchainKind* KindNamed(absl::string_view name) {
  if (name == PackagesKind().name) return &PackagesKind();
  const auto found = std::ranges::find(ToolchainKinds(), name, &ToolchainKind::name);
  return found == ToolchainKinds().end() ? nullptr : &*found;
}

fs::path ProgramIn(const fs::path& folder, const ToolchainKind& kind) {
  for (const std::string& program : kind.programs) {
    if (IsProgram(folder / program)) return folder / program;
  }
  return {};
}

}  // namespace fixrunner::executor
