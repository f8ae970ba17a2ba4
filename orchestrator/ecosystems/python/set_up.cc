// What surrounds a Python project's install: its virtual environment, tools, date and version.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// A younger commit gets today's packages, as its authors would.
constexpr absl::Duration kAgeOfOldCommit = absl::Hours(24 * 180);
// For a source with no tag. It is high, so that it meets the minimum that any plugin asks for.
constexpr const char* kUnknownVersion = "9999.0.0";

// A command's words, and the text of the scripts that it runs.
std::string TextBehind(const Tree& tree, const Words& command) {
  const std::string line = absl::StrJoin(command, " ");
  std::string text = line;
  for (const absl::string_view word : absl::StrSplit(line, absl::ByAnyChar(" \t\n'\";&|()"))) {
    const absl::string_view script = TextOf(tree, absl::StripPrefix(word, "./"));
    if (word == "make") {
      absl::StrAppend(&text, "\n", TextOf(tree, "Makefile"), "\n", TextOf(tree, "GNUmakefile"));
    } else if (HasMatch(word, R"(\.(sh|bash|py)$)") || absl::StartsWith(script, "#!")) {
      absl::StrAppend(&text, "\n", script);
    }
  }
  return text;
}

class PythonSetup {
 public:
  PythonSetup(const InstallRequest& request, InstallSetup& setup)
      : request_(request),
        tree_(request.tree),
        program_(request.install[0]),
        pip_arguments_(PipInstallArguments(request.install)),
        is_manager_(IsAmong(program_, "uv poetry pdm")),
        install_text_(pip_arguments_ || is_manager_ ? absl::StrJoin(request.install, " ")
                                                    : TextBehind(tree_, request.install)),
        setup_(setup) {}

  bool Applies() const {
    return pip_arguments_ || is_manager_ ||
           HasMatch(install_text_, R"(\b(pip3? +install|setup\.py +(develop|install)|)"
                                   R"((uv|poetry|pdm) +(sync|install))\b)");
  }

  void Fill() {
    const auto& test = request_.run.commands().test().words();
    test_text_ = TextBehind(tree_, {test.begin(), test.end()});
    pyproject_ = ReadPythonToml(tree_, "pyproject.toml");
    is_detected_ = is_manager_ && request_.install == PythonInstallCommand(tree_);
    const bool in_image = !request_.run.image().empty();
    if (in_image && (pip_arguments_ || !is_manager_)) {
      // Any other command runs as it would in a container.
      if (!is_detected_) return;
      Add({"--images-pip"});
      if (HasMatch(test_text_, R"(\bpy\.?test\b)")) Add({"--pytest"});
    } else {
      if (!KeepsOwnEnvironment()) AddVirtualEnvironment();
      if (in_image) Add({"--images-packages"});
      AddTools();
      AddDate();
    }
    AddVersion();
    for (const char* name : {"fixrunner_install.py", "fixrunner.pth"}) {
      setup_.home_files.emplace(absl::StrCat(".fixrunner/", name),
                                File(std::string(HookText(name))));
    }
    setup_.wrapper = {"sh", "-c", R"(exec python3 -I "$HOME/.fixrunner/fixrunner_install.py" "$@")",
                      "install"};
    setup_.wrapper.insert(setup_.wrapper.end(), options_.begin(), options_.end());
    setup_.wrapper.emplace_back("--");
    // Each fork would otherwise compile the packages anew.
    setup_.install_environment.insert({{"UV_COMPILE_BYTECODE", "1"}, {"UV_LINK_MODE", "copy"}});
  }

 private:
  void Add(const Words& words) { options_.insert(options_.end(), words.begin(), words.end()); }

  bool KeepsOwnEnvironment() const {
    if (is_manager_) return HasMatch(install_text_, R"( (--system|--python|-p|venv)([ =]|$))");
    if (pip_arguments_) return false;
    return HasMatch(
        install_text_,
        R"(--(user|system)\b|\b(venv|virtualenv|conda|mamba|pipenv)\b|/bin/(python|pip))");
  }

  void AddVirtualEnvironment() {
    Add({"--python", program_.starts_with("python3.") ? program_ : "python3"});
    // An exact sync would take it out again.
    if (program_ != "uv" || pip_arguments_) Add({"--pip"});
    if (absl::StrContains(test_text_, ".venv")) Add({"--link"});
    if (HasMatch(test_text_, R"(\bpy\.?test\b)")) Add({"--pytest"});
    setup_.shared_folder = ".venv";
    // The executor puts its `bin` on PATH.
    setup_.environment.insert({{"VIRTUAL_ENV", "${HOME}/.venv"}, {"PIP_USER", "0"}});
    const std::map<std::string, std::string> for_uv = {{"UV_PROJECT_ENVIRONMENT", "${HOME}/.venv"},
                                                       {"UV_PYTHON", "${HOME}/.venv/bin/python"}};
    setup_.install_environment.insert(for_uv.begin(), for_uv.end());
    if (tree_.contains("uv.lock") || HasMatch(test_text_, R"((?i)\buv\)? +run\b)")) {
      setup_.environment.insert(for_uv.begin(), for_uv.end());
      setup_.environment["UV_NO_SYNC"] = "1";
      setup_.install_environment["UV_NO_SYNC"] = "0";
    }
    const std::string django = ReadTox(tree_, pyproject_).django_settings;
    if (is_detected_ && !django.empty()) setup_.environment["DJANGO_SETTINGS_MODULE"] = django;
  }

  bool Uses(absl::string_view tool) const {
    const std::string call = absl::StrCat(R"((?i)\b)", tool, R"(\)? +(run|install|sync|test)\b)");
    return program_ == tool || HasMatch(install_text_ + "\n" + test_text_, call.c_str());
  }

  void AddTools() {
    const TomlView tool = std::as_const(pyproject_)["tool"];
    const std::string uv = tool["uv"]["required-version"].value_or(std::string());
    if (!uv.empty()) Add({"--tool", "uv", (absl::ascii_isdigit(uv[0]) ? "uv==" : "uv") + uv});
    if (Uses("poetry")) {
      // Poetry 2 was the first to write version 2.1.
      const bool is_old =
          HasMatch(TextOf(tree_, "poetry.lock"), R"((?m)^lock-version = "(1\.|2\.0))");
      Add({"--tool", "poetry", is_old && tool["poetry"]["name"] ? "poetry<2" : "poetry"});
      if (tool["poetry-dynamic-versioning"]) Add({"poetry-dynamic-versioning"});
      if (is_detected_ && program_ == "poetry") Add({"--relock"});
      setup_.install_environment["POETRY_KEYRING_ENABLED"] = "false";
    }
    if (Uses("pdm")) {
      // With the versions of its dependencies that it was released with.
      Add({"--tool", "pdm", "pdm[locked]"});
      setup_.environment["PDM_CHECK_UPDATE"] = "false";
    }
  }

  void AddDate() {
    const bool is_locked =
        is_manager_ && !pip_arguments_ && tree_.contains(absl::StrCat(program_, ".lock"));
    const v1::RunRequest& run = request_.run;
    if (is_locked) {
      setup_.dated = true;
    } else if (!run.as_of().empty() && (pip_arguments_ || program_ == "uv")) {
      Add({"--as-of=" + run.as_of()});
      if (program_ != "uv") Add({"--through-uv"});
      setup_.dated = true;
    } else if (is_detected_ && pip_arguments_ && run.revision().has_committed_at()) {
      const absl::Time committed = absl::FromUnixSeconds(run.revision().committed_at().seconds());
      if (absl::Now() - committed < kAgeOfOldCommit) return;
      Add({"--commit-date", absl::FormatTime("%Y-%m-%d", committed, absl::UTCTimeZone())});
    }
  }

  void AddVersion() {
    static const LazyRE2 kReleased = {R"((?m)^Version: *(\S+))", RE2::Latin1};
    static const LazyRE2 kArchived = {R"((?m)^describe-name: *([^$\s]+?)(?:-(\d+)-g\w+)?\r?$)",
                                      RE2::Latin1};
    const std::string settings = absl::StrCat(
        TextOf(tree_, "pyproject.toml"), TextOf(tree_, "setup.py"), TextOf(tree_, "setup.cfg"));
    if (!HasMatch(settings,
                  R"((setuptools|flit|use)[-_]scm|hatch[-_]vcs|source\s*=\s*["']scm["']|)"
                  R"([-_](dynamic|git|vcs)[-_]versioning|\b(pbr|versioneer|versioningit)\b)")) {
      return;
    }
    std::string tag = request_.run.revision().tag();
    int distance = request_.run.revision().distance();
    if (tag.empty()) {
      const auto released = FirstMatch(TextOf(tree_, "PKG-INFO"), *kReleased);
      const auto archived = FirstMatch(TextOf(tree_, ".git_archival.txt"), *kArchived);
      if (!archived || !absl::SimpleAtoi((*archived)[2], &distance)) distance = 0;
      tag = archived ? std::string((*archived)[1])
                     : absl::StrCat("v", released ? (*released)[1] : kUnknownVersion);
    }
    Add({"--tag=" + tag, absl::StrCat("--distance=", std::clamp(distance, 0, 100'000))});
  }

  const InstallRequest& request_;
  const Tree& tree_;
  const std::string& program_;
  const std::optional<Words> pip_arguments_;
  const bool is_manager_;
  const std::string install_text_;
  InstallSetup& setup_;
  std::string test_text_;
  toml::table pyproject_;
  bool is_detected_ = false;
  // For fixrunner_install.py.
  Words options_;
};

}  // namespace

void SetUpPython(const InstallRequest& request, InstallSetup& setup) {
  if (request.install.empty()) return;
  PythonSetup python(request, setup);
  if (python.Applies()) python.Fill();
}

}  // namespace fixrunner::orchestrator
