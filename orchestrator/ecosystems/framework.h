#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/report_builder.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The project as the user gave it, before any patch.
struct Project {
  const Tree& tree;
  const v1::Commands& commands;
  // RunRequest.junit, with no `./` or final `/`. May be empty.
  std::string junit;
};

// The text of a file in any ecosystem's hooks/, which the build embeds. Throws std::out_of_range
// if there is none.
absl::string_view HookText(absl::string_view name);

// The tests that one execution should run. Running more is no error, since the report is narrowed
// afterwards; running fewer is.
struct TestSelection {
  // All tests are run.
  bool empty() const { return files.empty() && ids.empty(); }

  // Files of the tree, whose every test is wanted.
  std::vector<std::string> files;
  // As reports give them. An id also stands for its subtests and its parameters.
  std::vector<std::string> ids;
  // The names of the controls that are planted beside them, which must run too.
  std::vector<std::string> controls;
};

// What is added to a test command's workspace to make its test frameworks report.
struct Probe {
  // Absolute paths, as the command sees them.
  std::string repo_path;
  std::string scratch_path;
  // For the scratch area.
  Change files;
  // For HOME.
  Change home_files;
  // Starts as the install's own additions.
  std::map<std::string, std::string> environment;
  TestSelection selection;
  // Starts as the test command. It is changed only where no hook can make the selection.
  std::vector<std::string> argv;
  // The install saw the repository at another path, as it does without a sandbox.
  bool has_moved = false;

  // Exists when the command starts. What is in it when the command ends is read back.
  std::string ReportFolder() const { return scratch_path + "/reports"; }
  // Puts a hook at `hooks/<name>` in the scratch area, and gives its absolute path.
  std::string AddHook(const std::string& name);
  // Adds to a variable that holds a list, such as NODE_OPTIONS.
  void Append(const std::string& variable, absl::string_view item, char separator = ' ');
};

// The files that a test command left behind.
struct ReportFiles {
  // By their paths in Probe::ReportFolder.
  Tree reports;
  // What Project::junit names, by paths from the root.
  Tree junit;
  // Those that this execution wrote and Framework::IsReport accepts, by paths from the root.
  Tree written;
};

// Reads the results of one execution. All that it is given comes from untrusted code.
class ReportReader {
 public:
  virtual ~ReportReader() = default;
  // Each line of output, past the log's cap too, without its line end. One over 1 MiB is cut.
  virtual void OnLine(v1::Stream /*stream*/, absl::string_view /*line*/) {}
  // Called once, after the last line.
  virtual void Finish(const ReportFiles& /*files*/) {}
};

// A reader that needs only the files.
std::unique_ptr<ReportReader> ReadAtEnd(std::function<void(const ReportFiles&)> read);

// Where results come from, best first. Only the best source that has any is used.
enum class ReportSource { kHook, kTap, kJunit };

// Gives a name that no patch can foresee: lower-case letters only.
// A control test's id must contain its name, in any letter case.
using NewControlName = std::function<std::string()>;

// Globs (see glob.h) of the protected files that are neither tests nor their data.
struct SettingsGlobs {
  // Manifests, lockfiles and build scripts: the code needs its own version of these.
  std::vector<std::string> dependencies = {};
  // These only say how the tests are run.
  std::vector<std::string> runner = {};
  // Code that the tests share, and that may steer their framework too.
  std::vector<std::string> hooks = {};
};

// Protected in every project.
inline constexpr absl::string_view kTestFolders =
    "{test,tests,__tests__,__snapshots__,__mocks__,__fixtures__,testdata}";

// All that is particular to one test framework, or shared by one ecosystem's frameworks. To add
// one, define a subclass and a `const Register<Subclass>` in its ecosystem's folder.
// It holds no state, and every method is pure.
class Framework {
 public:
  virtual ~Framework() = default;

  // Whether to use the methods below for this project. When in doubt, say yes.
  virtual bool Applies(const Project& project) const = 0;

  // Per-test results of the probe's selection, with the console output still readable.
  virtual void Instrument(const Project& /*project*/, Probe& /*probe*/) const {}
  // Whether the framework leaves results at this path of the repository.
  virtual bool IsReport(const Project& /*project*/, absl::string_view /*path*/) const {
    return false;
  }
  virtual ReportSource Source() const { return ReportSource::kHook; }
  // May be null. The arguments outlive the reader.
  virtual std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/,
                                                   const Probe& /*probe*/,
                                                   ReportBuilder& /*report*/) const {
    return nullptr;
  }

  // These two cover whatever decides which tests run and what they expect, new or not.
  virtual std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const { return {}; }
  virtual SettingsGlobs Settings(const Project& /*project*/) const { return {}; }
  // Globs of the files that lie in one of kTestFolders, and yet are part of the product.
  virtual std::vector<std::string> ProductGlobs(const Project& /*project*/) const { return {}; }
  // For the rules that no glob can state. The path may be new.
  virtual bool Protects(const Project& /*project*/, absl::string_view /*path*/) const {
    return false;
  }
  // Whether tests may lie inside this source file. Such a file is not protected as a whole for
  // having been reported as holding tests.
  virtual bool HasInlineTests(absl::string_view /*path*/, absl::string_view /*content*/) const {
    return false;
  }
  // For a file that is not protected as a whole: `patched`, less what it does to the tests inside
  // the file. No value: it does nothing to them. A new file's `original` is empty, as is a deleted
  // one's `patched`.
  virtual std::optional<std::string> RestoreInlineTests(absl::string_view /*path*/,
                                                        absl::string_view /*original*/,
                                                        absl::string_view /*patched*/) const {
    return std::nullopt;
  }

  // The files in which to plant controls for a failing test. Most frameworks name the test's own.
  virtual std::vector<std::string> FilesOf(const Project& project,
                                           const v1::TestResult& test) const;
  // The test file's content with tests added that must fail: one for each known assertion function
  // that it uses. No value if the file is not this framework's. It asks for the same number of
  // names for a file whether or not that is patched.
  virtual std::optional<std::string> WithControls(const Project& /*project*/,
                                                  absl::string_view /*path*/,
                                                  absl::string_view /*content*/,
                                                  const NewControlName& /*new_name*/) const {
    return std::nullopt;
  }
};

// Those that apply to the project, in a fixed order.
std::vector<const Framework*> FrameworksOf(const Project& project);

void AddFramework(absl::string_view name, std::unique_ptr<const Framework> framework);

template <typename Subclass>
struct Register {
  // Frameworks are asked in the order of their names.
  explicit Register(absl::string_view name) { AddFramework(name, std::make_unique<Subclass>()); }
};

}  // namespace fixrunner::orchestrator
