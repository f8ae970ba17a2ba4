#include "orchestrator/runs/test_execution.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "orchestrator/ecosystems/narrowing.h"
#include "orchestrator/ecosystems/report_collector.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"
#include "orchestrator/verdict/causes.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int64_t kMaxReportBytes = int64_t{256} << 20;

// A report that the repository came with is not this execution's.
Change RemovalOfOldReports(const Project& project) {
  Change removal;
  if (project.junit.empty()) return removal;
  for (const auto& [path, file] : project.tree) {
    if (path == project.junit ||
        (absl::StartsWith(path, project.junit + "/") && absl::EndsWith(path, ".xml"))) {
      removal.emplace(path, std::nullopt);
    }
  }
  return removal;
}

// Only what the command itself wrote, so that no report of the repository, of its install or of a
// patch counts.
absl::StatusOr<Tree> ReadWrittenReports(Workspace& workspace, const FolderView& view,
                                        const std::set<std::string>& touched) {
  if (touched.empty()) return Tree();
  const Project& project = view.project();
  const std::vector<const Framework*> frameworks = FrameworksOf(project);
  std::set<absl::string_view> paths;
  std::set<std::string> places;
  for (const std::string& path : touched) {
    const std::optional<absl::string_view> inner = PathUnder(view.folder(), path);
    const auto reads = [&](const Framework* one) { return one->IsReport(project, *inner); };
    if (!inner || std::ranges::none_of(frameworks, reads)) continue;
    paths.insert(path);
    places.insert(path.substr(0, path.rfind('/')));
  }
  Tree written;
  int64_t room = kMaxReportBytes;
  for (const std::string& place : places) {
    ASSIGN_OR_RETURN(const Tree files, workspace.Read(v1::AREA_REPO, place, room));
    for (const auto& [path, file] : files) {
      if (paths.contains(path) && written.emplace(path, file).second) room -= file.content().size();
    }
    if (room <= 0) return absl::OutOfRangeError("the reports are too large");
  }
  return SeenFrom(view.folder(), written);
}

absl::StatusOr<ReportFiles> ReadReportFiles(Workspace& workspace, const FolderView& view,
                                            const std::set<std::string>& touched) {
  const Project& project = view.project();
  constexpr absl::string_view kFolder = "reports";
  ReportFiles files;
  ASSIGN_OR_RETURN(const Tree reports,
                   workspace.Read(v1::AREA_SCRATCH, std::string(kFolder), kMaxReportBytes));
  for (const auto& [path, file] : reports) {
    if (path != kFolder) files.reports.emplace(path.substr(kFolder.size() + 1), file);
  }
  if (!project.junit.empty()) {
    ASSIGN_OR_RETURN(
        files.junit,
        workspace.Read(v1::AREA_REPO, PathIn(view.folder(), project.junit), kMaxReportBytes));
    files.junit = SeenFrom(view.folder(), files.junit);
  }
  ASSIGN_OR_RETURN(files.written, ReadWrittenReports(workspace, view, touched));
  return files;
}

absl::StatusOr<Change> ReadRewritten(Workspace& workspace, const Tree& tree,
                                     const std::set<std::string>& touched) {
  constexpr size_t kMaxFiles = 1000;
  int64_t bytes_left = int64_t{64} << 20;
  Change rewritten;
  for (const std::string& path : touched) {
    if (!tree.contains(path)) continue;
    const absl::StatusOr<Tree> read = workspace.Read(v1::AREA_REPO, path, bytes_left);
    if (absl::IsOutOfRange(read.status())) break;
    RETURN_IF_ERROR(read.status());
    const File* file = FindFile(*read, path);
    if (file == nullptr) continue;
    rewritten.emplace(path, *file);
    bytes_left -= std::ssize(file->content());
    if (bytes_left <= 0 || rewritten.size() == kMaxFiles) break;
  }
  return rewritten;
}

void ReadOutput(const v1::CommandResult& command, TestRun& run) {
  if (!run.report.tests.empty() && Succeeded(run.exit)) return;
  const std::string output = absl::StrCat(command.stdout(), "\n", command.stderr());
  run.error = ErrorIn(output);
  run.says_no_tests = run.report.tests.empty() && SaysNoTests(output);
  run.report.expected |= run.says_no_tests;
}

}  // namespace

TestSelection SelectionOf(const Tree& tree,
                          const google::protobuf::RepeatedPtrField<std::string>& names) {
  TestSelection selection;
  for (const std::string& name : names) {
    const std::string path(absl::StripSuffix(absl::StripPrefix(name, "./"), "/"));
    if (tree.contains(path)) {
      selection.files.push_back(path);
    } else if (HasFolder(tree, path)) {
      for (const auto& file : FilesUnder(tree, path)) selection.files.push_back(file.first);
    } else {
      selection.ids.push_back(name);
    }
  }
  return selection;
}

absl::StatusOr<TestOutcome> ExecuteTests(Workspace& workspace, const FolderView& view,
                                         Command command, TestSelection selection,
                                         std::optional<ReportSource> source, CommandLog& log,
                                         const OutputSink& listener) {
  const Project& project = view.project();
  auto& words = *command.argv.mutable_words();
  ReportCollector collector(project,
                            {.repo_path = PathIn(workspace.info().repo_path(), view.folder()),
                             .scratch_path = workspace.info().scratch_path(),
                             .environment = workspace.environment(),
                             .selection = view.Inward(std::move(selection)),
                             .argv = {words.begin(), words.end()},
                             .has_moved = workspace.info().isolation() == v1::ISOLATION_NONE});
  // Arguments that select tests name them from the view's folder, and would mislead anywhere else.
  if (command.directory == view.folder() || collector.probe().selection.empty()) {
    words.Assign(collector.probe().argv.begin(), collector.probe().argv.end());
  }
  command.environment = collector.probe().environment;
  RETURN_IF_ERROR(workspace.Upload(v1::AREA_SCRATCH, collector.probe().files));
  RETURN_IF_ERROR(workspace.Upload(v1::AREA_HOME, collector.probe().home_files));
  RETURN_IF_ERROR(
      workspace.Upload(v1::AREA_REPO, PlacedIn(view.folder(), RemovalOfOldReports(project))));

  TestOutcome outcome;
  const auto on_output = [&](v1::Stream stream, absl::string_view data) {
    collector.OnOutput(stream, data);
    if (listener) listener(stream, data);
  };
  ASSIGN_OR_RETURN(outcome.command, workspace.Run(command, log, on_output));
  outcome.run.exit = outcome.command.exit();
  ASSIGN_OR_RETURN(outcome.touched, workspace.ListTouched());
  ASSIGN_OR_RETURN(outcome.rewritten, ReadRewritten(workspace, view.source(), outcome.touched));

  const absl::StatusOr<ReportFiles> files = ReadReportFiles(workspace, view, outcome.touched);
  if (absl::IsOutOfRange(files.status())) {
    outcome.run.report.expected = true;  // Too large to read, so it proves nothing.
    return outcome;
  }
  RETURN_IF_ERROR(files.status());
  ReportCollector::Collected collected = collector.Finish(*files, source);
  outcome.run.report = std::move(collected.report);
  Narrow(project, collector.probe().selection, outcome.run.report);
  view.MoveOutward(outcome.run.report);
  ReadOutput(outcome.command, outcome.run);
  outcome.source = collected.source;
  return outcome;
}

}  // namespace fixrunner::orchestrator
