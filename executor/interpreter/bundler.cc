#include "executor/interpreter/bundler.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

using nlohmann::json;

constexpr size_t kMaxBundleBytes = 8 << 20;
constexpr size_t kCacheBytes = 64 << 20;
// A range comes to mean a newer version.
constexpr absl::Duration kCacheLife = absl::Hours(24);
constexpr int64_t kStepTimeoutMs = 120'000;
constexpr size_t kMaxErrorBytes = 1500;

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

absl::Status RunStep(Workspace& workspace, absl::string_view what,
                     std::initializer_list<const char*> argv, bool install_network,
                     const std::function<bool()>& cancelled) {
  v1::ExecuteRequest request;
  for (const char* word : argv) request.add_argv(word);
  request.set_timeout_ms(kStepTimeoutMs);
  request.set_install_network(install_network);
  std::string err;
  const auto collect = [&](v1::Stream, absl::string_view data) {
    if (err.size() < kMaxErrorBytes) absl::StrAppend(&err, data);
    return true;
  };
  ASSIGN_OR_RETURN(const v1::Exit exit, workspace.Execute(request, {collect, cancelled}));
  if (exit.outcome() == v1::OUTCOME_EXITED && exit.code() == 0) return absl::OkStatus();
  if (exit.outcome() == v1::OUTCOME_TIMED_OUT) err = "it took more than two minutes";
  if (!exit.detail().empty()) err = exit.detail();
  return FailedPrecondition("cannot ", what, " the dependencies: ",
                            ToValidUtf8(absl::StripAsciiWhitespace(err).substr(0, kMaxErrorBytes)));
}

absl::StatusOr<std::string> ReadBack(Workspace& workspace, const std::string& path) {
  v1::ReadRequest request;
  request.set_path(path);
  request.set_max_bytes(kMaxBundleBytes);
  std::string content;
  FileChunker chunker([&](FileChunks& chunks) {
    for (const v1::FileChunk& chunk : chunks) content += chunk.data();
    return true;
  });
  RETURN_IF_ERROR(workspace.Read(request, chunker));
  chunker.Flush();
  return content;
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
  FileChunks files;
  const auto add = [&](const char* path, v1::FileKind kind, std::string data) {
    v1::FileChunk& file = *files.Add();
    file.set_path(path);
    file.set_kind(kind);
    file.set_data(std::move(data));
  };
  add("package.json", v1::FILE_KIND_REGULAR, manifest);
  add("entry.js", v1::FILE_KIND_REGULAR, entry);
  ASSIGN_OR_RETURN(std::string esbuild, ReadFile(folder_ / "esbuild"));
  add("esbuild", v1::FILE_KIND_EXECUTABLE, std::move(esbuild));
  const FileChunks* next = &files;
  RETURN_IF_ERROR(workspace->Upload(v1::AREA_REPO, [&] { return std::exchange(next, nullptr); }));

  // npm would run a git dependency's `prepare` script, so it gets no git.
  RETURN_IF_ERROR(
      RunStep(*workspace, "install",
              {"npm", "install", "--ignore-scripts", "--git=/bin/false", "--no-bin-links",
               "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error", "--logs-max=0"},
              /*install_network=*/true, cancelled));
  RETURN_IF_ERROR(
      RunStep(*workspace, "bundle",
              {"./esbuild", "entry.js", "--bundle", "--format=iife", "--global-name=bundle",
               "--banner:js=(() => {", "--footer:js=return bundle; })()", "--target=es2023",
               "--define:global=globalThis", "--minify", "--keep-names", "--log-level=error",
               "--log-limit=3", "--metafile=report.json", "--outfile=bundle.js"},
              /*install_network=*/false, cancelled));
  ASSIGN_OR_RETURN(const std::string report, ReadBack(*workspace, "report.json"));
  RETURN_IF_ERROR(CheckInputs(report));
  absl::StatusOr<std::string> bundle = ReadBack(*workspace, "bundle.js");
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
