#include "executor/interpreter/bundler.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/status.h"
#include "executor/interpreter/workspace_steps.h"

namespace fixrunner::executor {
namespace {

using nlohmann::json;

constexpr size_t kMaxBundleBytes = 8 << 20;
constexpr size_t kCacheBytes = 64 << 20;
// A range comes to mean a newer version.
constexpr absl::Duration kCacheLife = absl::Hours(24);

std::string Manifest(const v1::Program& program) {
  json manifest = {{"private", true}};
  for (const auto& [name, version] : program.dependencies())
    manifest["dependencies"][name] = version;
  return manifest.dump();
}

std::string EntryModule(const std::set<std::string>& specifiers) {
  std::string imports;
  std::string members;
  int count = 0;
  for (const std::string& specifier : specifiers) {
    const std::string quoted = json(specifier).dump();
    absl::StrAppend(&imports, "import * as _", ++count, " from ", quoted, ";\n");
    absl::StrAppend(&members, quoted, ": _", count, ",");
  }
  return absl::StrCat(imports, "export default {", members, "};\n");
}

absl::Status RunBundlerStep(Workspace& workspace, absl::string_view what, const WorkspaceStep& step,
                            const std::function<bool()>& cancelled) {
  absl::Status status = RunStep(workspace, step, cancelled);
  if (!absl::IsFailedPrecondition(status)) return status;
  return WithContext(status, absl::StrCat("cannot ", what, " the dependencies"));
}

// esbuild follows any path that a package names, also to the system files that a sandbox shows.
absl::Status CheckInputs(const std::string& metafile) {
  json report = json::parse(metafile, nullptr, /*allow_exceptions=*/false);
  if (!report.is_object()) return absl::InternalError("esbuild left no report");
  for (const auto& input : report["inputs"].items()) {
    if (absl::StartsWith(input.key(), "../")) {
      return FailedPrecondition("a dependency imports a file from outside the packages");
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::set<std::string> ImportedSpecifiers(const v1::Program& program) {
  static const LazyRE2 kImport = {
      R"(\b(?:from|import)\s*\(?\s*["'`](((?:@[\w.-]+/)?[\w.-]+)(?:/[\w@-][\w@.-]*)*)["'`])"};
  std::set<std::string> specifiers;
  re2::StringPiece rest(program.code());
  std::string specifier;
  std::string package;
  while (RE2::FindAndConsume(&rest, *kImport, &specifier, &package)) {
    if (program.dependencies().contains(package)) specifiers.insert(specifier);
  }
  return specifiers;
}

absl::StatusOr<std::string> Bundler::Bundle(const v1::Program& program,
                                            const std::function<bool()>& cancelled) {
  if (program.language() != v1::LANGUAGE_JAVASCRIPT || program.dependencies().empty()) return "";
  const std::set<std::string> specifiers = ImportedSpecifiers(program);
  if (specifiers.empty()) return "";
  const std::string manifest = Manifest(program);
  const std::string entry = EntryModule(specifiers);
  const std::string key = manifest + entry;

  std::unique_lock turn(building_, std::defer_lock);
  while (true) {
    if (std::string script = Find(key); !script.empty()) return script;
    if (turn.owns_lock()) break;
    if (cancelled()) return absl::CancelledError("the program was cancelled");
    std::ignore = turn.try_lock_for(std::chrono::milliseconds(50));
  }
  ASSIGN_OR_RETURN(std::string script, Build(manifest, entry, cancelled));
  Keep(key, script);
  return script;
}

absl::StatusOr<std::string> Bundler::Build(const std::string& manifest, const std::string& entry,
                                           const std::function<bool()>& cancelled) {
  v1::Placement placement;
  placement.set_runner(v1::RUNNER_LOCAL);
  ASSIGN_OR_RETURN(const std::unique_ptr<Workspace> workspace,
                   backend_.Create(placement, nullptr, {}));
  RETURN_IF_ERROR(PutFile(*workspace, "package.json", manifest));
  RETURN_IF_ERROR(PutFile(*workspace, "entry.js", entry));
  ASSIGN_OR_RETURN(std::string esbuild, ReadFile(folder_ / "esbuild"));
  RETURN_IF_ERROR(PutFile(*workspace, "esbuild", std::move(esbuild), v1::FILE_KIND_EXECUTABLE));

  // npm would run a git dependency's `prepare` script, so it gets no git.
  RETURN_IF_ERROR(RunBundlerStep(
      *workspace, "install",
      {.argv = {"npm", "install", "--ignore-scripts", "--git=/bin/false", "--no-bin-links",
                "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error", "--logs-max=0"},
       .install_network = true},
      cancelled));
  RETURN_IF_ERROR(RunBundlerStep(
      *workspace, "bundle",
      {.argv = {"./esbuild", "entry.js", "--bundle", "--format=iife", "--global-name=bundle",
                "--banner:js=(() => {", "--footer:js=return bundle; })()", "--target=es2023",
                "--define:global=globalThis", "--minify", "--keep-names", "--log-level=error",
                "--log-limit=3", "--metafile=report.json", "--outfile=bundle.js"}},
      cancelled));
  ASSIGN_OR_RETURN(const std::string report, ReadBack(*workspace, "report.json", kMaxBundleBytes));
  RETURN_IF_ERROR(CheckInputs(report));
  absl::StatusOr<std::string> bundle = ReadBack(*workspace, "bundle.js", kMaxBundleBytes);
  return bundle.ok() ? bundle : WithContext(bundle.status(), "the dependencies' bundle");
}

std::string Bundler::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(cache_, [now = absl::Now()](const Entry& entry) { return entry.expires < now; });
  const auto found = std::ranges::find(cache_, key, &Entry::key);
  if (found == cache_.end()) return "";
  cache_.splice(cache_.begin(), cache_, found);
  return found->script;
}

void Bundler::Keep(const std::string& key, const std::string& script) {
  const std::lock_guard lock(mutex_);
  cache_.push_front({key, script, absl::Now() + kCacheLife});
  size_t bytes = 0;
  std::erase_if(cache_, [&](const Entry& entry) {
    return (bytes += entry.key.size() + entry.script.size()) > kCacheBytes;
  });
}

}  // namespace fixrunner::executor
