#include "cli/harbor/mined.h"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "api/rules/evaluation.h"
#include "cli/harbor/mined_image.h"
#include "cli/harbor/verifier_text.h"
#include "common/files.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/subprocess.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/protection.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;
using orchestrator::Change;
using orchestrator::Tree;

constexpr char kVerifierScratch[] = "/tmp/.verifier";
constexpr int kMinedStepSeconds = 1800;

absl::StatusOr<Tree> TreeOnDisk(const fs::path& folder) {
  Tree tree;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    const std::string path = at->path().lexically_relative(folder);
    const fs::file_status status = at->symlink_status(error);
    if (fs::is_symlink(status)) {
      tree.emplace(path, orchestrator::File(fs::read_symlink(*at, error), v1::FILE_KIND_SYMLINK));
    } else if (fs::is_regular_file(status)) {
      ASSIGN_OR_RETURN(std::string content, ReadFile(*at));
      const bool runs = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      tree.emplace(path, orchestrator::File(std::move(content), runs ? v1::FILE_KIND_EXECUTABLE
                                                                     : v1::FILE_KIND_REGULAR));
    }
  }
  if (error) return FailedPrecondition("cannot read its source: ", error.message());
  return tree;
}

absl::Status PutTreeOnDisk(const Tree& tree, const fs::path& folder) {
  for (const auto& [name, file] : tree) {
    const fs::path path = folder / name;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    if (file.kind() != v1::FILE_KIND_SYMLINK) {
      RETURN_IF_ERROR(
          WriteFile(path, file.content(), file.kind() == v1::FILE_KIND_EXECUTABLE ? 0755 : 0644));
      continue;
    }
    fs::create_symlink(std::string(file.content()), path, error);
    if (error) return FailedPrecondition("cannot make ", path.string(), ": ", error.message());
  }
  return absl::OkStatus();
}

// Gives the folder's files afterwards.
absl::StatusOr<Tree> ApplyWithGit(const std::string& diff, const fs::path& folder) {
  if (diff.empty()) return TreeOnDisk(folder);
  ASSIGN_OR_RETURN(
      const ToolResult applied,
      RunTool({.argv = {"git", "apply", "--whitespace=nowarn", "-C1"},
               .environment = {{"GIT_CEILING_DIRECTORIES", fs::absolute(folder).parent_path()},
                               {"GIT_CONFIG_NOSYSTEM", "1"}},
               .directory = folder,
               .input = diff}));
  if (applied.exit_code == 0) return TreeOnDisk(folder);
  return FailedPrecondition("git cannot apply its patches: ",
                            absl::StripAsciiWhitespace(applied.err));
}

v1::RunRequest RequestOfMined(const MinedTask& mined) {
  v1::RunRequest run = RequestOf({}, mined.task);
  *run.mutable_commands() = mined.trial.commands();
  *run.mutable_env() = mined.trial.env();
  run.set_directory(mined.trial.directory());
  run.set_image(mined.trial.image());
  return run;
}

// The files of one task's folder.
class MinedTaskFiles {
 public:
  MinedTaskFiles(const MinedTask& mined, Tree source, Tree fixed, Tree tested)
      : mined_(mined),
        run_(RequestOfMined(mined)),
        source_(std::move(source)),
        fixed_(std::move(fixed)),
        tested_(std::move(tested)) {}

  absl::StatusOr<Tree> Files() && {
    ASSIGN_OR_RETURN(const std::string base, BaseImageOf(mined_.trial));
    const orchestrator::InstallPlan plan = AddInstall("environment/install", source_);
    Put("environment/Dockerfile", MinedDockerfile(base, plan, run_));
    files_.merge(orchestrator::PlacedIn("environment/source", source_));
    Put("instruction.md", absl::StrCat(absl::StripAsciiWhitespace(mined_.task.instruction()),
                                       "\n\nThe repository is in ", kMinedRepository, ".\n"));
    Put("task.toml", Settings());
    Put("solution/fix.diff", mined_.task.reference_patch());
    PutScript("solution/solve.sh");
    PutScript("tests/test.sh");
    Put("tests/grade.py", std::string(orchestrator::VerifierText("grade.py")));

    nlohmann::json task = {{"repository", kMinedRepository},
                           {"directory", run_.directory()},
                           {"build", run_.commands().build().words()},
                           {"test", run_.commands().test().words()},
                           {"mustPass", MustPass()},
                           {"reports", absl::StrCat(kVerifierScratch, "/reports")}};
    AddHiddenTests(task);
    const bool installs_again = orchestrator::MustRepeatInstall(
        source_, tested_, run_.commands().install(), run_.directory());
    RETURN_IF_ERROR(AddHooks(installs_again ? AddInstall("tests/install", tested_) : plan, task));
    Put("tests/task.json", task.dump(1, ' ', false, nlohmann::json::error_handler_t::replace));
    return std::move(files_);
  }

 private:
  void Put(const std::string& path, std::string text, v1::FileKind kind = v1::FILE_KIND_REGULAR) {
    files_.insert_or_assign(path, orchestrator::File(std::move(text), kind));
  }

  void PutScript(const fs::path& path) {
    Put(path, std::string(orchestrator::VerifierText(path.filename().string())),
        v1::FILE_KIND_EXECUTABLE);
  }

  orchestrator::InstallPlan AddInstall(const std::string& folder, const Tree& tree) {
    orchestrator::InstallPlan plan = PlanInstall(tree, run_.commands().install(), run_);
    Put(folder + "/install.sh", InstallScript(plan, run_));
    files_.merge(orchestrator::PlacedIn(folder + "/home",
                                        orchestrator::WithChange({}, plan.setup.home_files)));
    return plan;
  }

  // JSON's strings, numbers and arrays are TOML's too.
  std::string Settings() const {
    const int seconds =
        std::max(kMinedStepSeconds,
                 run_.timeouts().install() + run_.timeouts().build() + run_.timeouts().test());
    return absl::StrCat(
        "schema_version = \"1.0\"\n\n[metadata]\ncommit = ", lenient::Print(mined_.commit),
        "\nas_of = ", lenient::Print(run_.as_of()), "\nmarks = ", lenient::Print(mined_.marks),
        "\n\n[agent]\ntimeout_sec = ", kMinedStepSeconds, "\n\n[verifier]\ntimeout_sec = ", seconds,
        "\n\n[environment]\nbuild_timeout_sec = ", seconds, "\n");
  }

  // Empty: the test command must succeed, since its tests have no names.
  std::set<std::string> MustPass() const {
    if (mined_.trial.evidence().kind() == v1::Evidence::KIND_EXIT_CODE) return {};
    const v1::NamedTests& named = mined_.task.tests();
    std::set<std::string> ids(named.targets().begin(), named.targets().end());
    ids.insert(named.must_still_pass().begin(), named.must_still_pass().end());
    return ids;
  }

  // Tests and their settings are put back whole, whatever the agent made of them. Only a file that
  // the fix may edit too is patched.
  void AddHiddenTests(nlohmann::json& task) {
    const orchestrator::Project project{tested_, run_.commands(), run_.junit()};
    const orchestrator::Protection protection(project, run_, {});
    const Change fix = orchestrator::ChangeBetween(source_, fixed_);
    const Change hidden = orchestrator::ChangeBetween(fixed_, tested_);
    task["patched"] = task["removed"] = nlohmann::json::array();
    for (const auto& [path, file] : hidden) {
      const bool is_link = file && file->kind() == v1::FILE_KIND_SYMLINK;
      const bool is_code = file && source_.contains(path) && !protection.Covers(path);
      if (fix.contains(path) || is_link || is_code) {
        task["patched"].push_back(path);
      } else if (file) {
        files_.emplace("tests/files/" + path, *file);
      } else {
        task["removed"].push_back(path);
      }
    }
    if (!task["patched"].empty()) Put("tests/hidden.diff", mined_.task.test_patch());
    for (const auto& [path, file] : tested_) {
      const bool is_changed = fix.contains(path) || hidden.contains(path);
      if (!is_changed && file.kind() != v1::FILE_KIND_SYMLINK && protection.Covers(path)) {
        files_.emplace("tests/files/" + path, file);
      }
    }
  }

  // Python and JavaScript get the hooks of a run, and so its ids. Go and Cargo print theirs.
  absl::Status AddHooks(const orchestrator::InstallPlan& plan, nlohmann::json& task) const {
    const std::string root = orchestrator::LayoutOf(tested_, run_.directory()).root;
    const Tree tree = orchestrator::SeenFrom(root, tested_);
    const auto uses = [&](const char* name) {
      return std::ranges::count(mined_.trial.toolchains(), name, &v1::Toolchain::name) > 0;
    };
    const auto& test = run_.commands().test().words();
    const bool is_compiled = uses("go") || uses("rust") || test[0] == "go" || test[0] == "cargo";
    orchestrator::Probe probe{
        .repo_path = absl::StrCat(kMinedRepository, root.empty() ? "" : "/", root),
        .scratch_path = kVerifierScratch,
        .environment = MinedVariables(plan, run_),
        .argv = {test.begin(), test.end()}};
    const orchestrator::Project project{tree, run_.commands(), ""};
    if (!is_compiled) {
      for (const auto* framework : FrameworksOf(project)) framework->Instrument(project, probe);
    }
    const orchestrator::File* manifest = orchestrator::FindFile(tree, "package.json");
    if (!run_.junit().empty() ||
        (manifest != nullptr &&
         RE2::PartialMatch(std::string(manifest->content()), R"("tap"\s*:)"))) {
      return FailedPrecondition(
          "its results come as TAP or JUnit XML, which the verifier cannot read");
    }
    task["environment"] = probe.environment;
    task["hooks"] = nlohmann::json::object();
    for (const auto& [folder, files] : {std::pair{&kVerifierScratch[0], &probe.files},
                                        std::pair{&kMinedHome[0], &probe.home_files}}) {
      for (const auto& [path, file] : *files) {
        if (file) task["hooks"][absl::StrCat(folder, "/", path)] = std::string(file->content());
      }
    }
    return absl::OkStatus();
  }

  const MinedTask& mined_;
  const v1::RunRequest run_;
  const Tree source_;
  // With the reference fix, and then with the hidden tests too.
  const Tree fixed_;
  const Tree tested_;
  Tree files_;
};

}  // namespace

absl::Status WriteHarborTask(const MinedTask& mined, const fs::path& source,
                             const fs::path& folder) {
  if (mined.trial.commands().test().words().empty()) return Invalid("it has no test command");
  ASSIGN_OR_RETURN(Tree before, TreeOnDisk(source));
  ASSIGN_OR_RETURN(Tree fixed, ApplyWithGit(mined.task.reference_patch(), source));
  ASSIGN_OR_RETURN(Tree tested, ApplyWithGit(mined.task.test_patch(), source));
  ASSIGN_OR_RETURN(
      const Tree files,
      MinedTaskFiles(mined, std::move(before), std::move(fixed), std::move(tested)).Files());
  // A stop halfway must not leave what looks like a task.
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  ASSIGN_OR_RETURN(const TempFolder scratch, TempFolder::Create(folder.parent_path()));
  RETURN_IF_ERROR(PutTreeOnDisk(files, scratch.path() / "task"));
  fs::rename(scratch.path() / "task", folder, error);
  return error ? FailedPrecondition("cannot make ", folder.string(), ": ", error.message())
               : absl::OkStatus();
}

}  // namespace fixrunner::cli
