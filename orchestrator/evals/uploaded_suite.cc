#include "orchestrator/evals/uploaded_suite.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/strip.h"
#include "api/rules/evaluation.h"
#include "api/suites/predictions.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/evals/uploaded_folder.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

struct OpenUpload {
  Upload upload;
  Tree tree;
};

struct NamedFile {
  std::string path;
  File file;
};

// Parsed, a value of one byte costs up to 80, so a small zip could take all the memory.
constexpr int kMaxValuesAtOnce = 2'000'000;

// At least as many as the largest of the JSON texts in it has within it.
int64_t MostValuesAtOnce(absl::string_view text) {
  int64_t most = 0;
  int64_t values = 0;
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char sign = text[i];
    if (sign == '"') in_string = !in_string;
    if (in_string) {
      if (sign == '\\') ++i;
    } else if (sign == ']' || sign == '}') {
      if (--depth == 0) values = 0;
    } else if (sign == '[' || sign == '{' || sign == ',') {
      if (sign != ',') ++depth;
      most = std::max(most, ++values);
    }
  }
  return most;
}

absl::Status ReadRecords(const NamedFile& named, const RecordReader& read) {
  const std::string name = ToValidUtf8(named.path);
  if (IsParquet(name, named.file.content())) {
    return Invalid(name, ": Parquet is read only by `fixrunner eval`; upload its rows as JSON");
  }
  if (MostValuesAtOnce(named.file.content()) > kMaxValuesAtOnce) {
    return Invalid(name, ": a row, or a list of rows, may hold ", kMaxValuesAtOnce,
                   " values; put each row on a line of its own, with no list around them");
  }
  return ForEachJsonRecord(name, named.file.content(), read);
}

bool LooksLikeSuite(const NamedFile& named) {
  const fs::path path = named.path;
  if (path.extension() == ".parquet") return true;
  if (path.extension() != ".jsonl" && path.extension() != ".json") return false;
  bool has_task = path.stem() == "suite";
  const auto look_at_first = [&](const nlohmann::json& record, const std::string&) {
    has_task |= (record.contains("id") && record.contains("source")) ||
                (record.contains("instance_id") && record.contains("base_commit"));
    return absl::CancelledError();
  };
  ReadRecords(named, look_at_first).IgnoreError();
  return has_task;
}

absl::StatusOr<std::string> FindSuite(const OpenUpload& open) {
  std::map<int64_t, std::vector<std::string>> by_depth;
  for (const auto& [path, file] : open.tree) {
    if (LooksLikeSuite({path, file})) by_depth[std::ranges::count(path, '/')].push_back(path);
  }
  if (by_depth.empty()) {
    return Invalid(Quoted(open.upload.name),
                   " has no suite: a .jsonl or .json file of tasks or of SWE-bench rows");
  }
  const std::vector<std::string>& nearest = by_depth.begin()->second;
  if (nearest.size() == 1) return nearest[0];
  return Invalid(Quoted(open.upload.name), " has several suites, such as ", Quoted(nearest[0]),
                 " and ", Quoted(nearest[1]), "; say which is meant");
}

// An upload of its own may have been made of a file that the main one has too.
std::vector<fs::path> CopiesOf(const NamedFile& named, const Tree& tree) {
  std::vector<fs::path> paths;
  for (const auto& [path, file] : tree) {
    if (file.content() == named.file.content()) paths.emplace_back(path);
  }
  return paths;
}

Tree SourceIn(const Tree& tree, const fs::path& folder, const std::set<fs::path>& answers) {
  const std::string prefix = (folder / "").string().substr(1);
  Tree source;
  for (const auto& [path, file] : FilesUnder(tree, absl::StripSuffix(prefix, "/"))) {
    if (answers.contains("/" + path)) continue;
    source.emplace_hint(source.end(), path.substr(prefix.size()), file);
  }
  return source;
}

class SuiteUnpacker {
 public:
  SuiteUnpacker(const v1::SuiteFiles& files, const Policy& policy, RunStore& store, Intake& intake)
      : files_(files), policy_(policy), store_(store), intake_(intake) {}

  absl::StatusOr<Suite> Read(v1::EvalPlan& plan) {
    if (!files_.upload_id().empty()) {
      ASSIGN_OR_RETURN(main_, Open(files_.upload_id()));
    }
    ASSIGN_OR_RETURN(const NamedFile named, Find(files_.suite(), /*is_suite=*/true));
    std::vector<fs::path> copies = CopiesOf(named, main_.tree);
    std::optional<fs::path> base;
    for (const fs::path& copy : copies) {
      if (!base || copy.string() == named.path) base = copy.parent_path();
    }
    const UploadedFolder folder(main_.upload, main_.tree, base, files_.no_images());
    SuiteReader reader(folder, plan);
    RETURN_IF_ERROR(ReadRecords(named, std::bind_front(&SuiteReader::Add, &reader)));
    Suite& suite = reader.suite;
    if (suite.tasks.empty()) return Invalid(ToValidUtf8(named.path), " has no tasks");
    for (const fs::path& copy : copies) suite.answers.insert("/" / copy);
    if (!main_.upload.warning.empty()) suite.warnings.push_back(main_.upload.warning);

    if (!files_.predictions().empty()) RETURN_IF_ERROR(ReadPredictions(suite, plan));
    if (plan.name().empty() || !FindProblems(plan).empty()) {
      plan.set_name(Shortened(ToValidUtf8(fs::path(named.path).filename().string()), 50));
    }
    for (SuiteTask& one : suite.tasks) {
      const absl::Status uploaded = UploadSource(one, suite.answers);
      if (!uploaded.ok()) return WithContext(uploaded, one.place);
    }
    return std::move(suite);
  }

  // Whatever fails to go here goes with the next `fixrunner gc`.
  void DropSources() {
    for (const auto& [path, id] : sources_) store_.DeleteUpload(id).IgnoreError();
  }

 private:
  absl::StatusOr<OpenUpload> Open(const std::string& id) {
    OpenUpload open;
    ASSIGN_OR_RETURN(open.upload, store_.GetUpload(id));
    v1::Source source;
    source.set_upload_id(id);
    ASSIGN_OR_RETURN(open.tree, intake_.ReadSource(source, policy_, {}));
    return open;
  }

  absl::StatusOr<NamedFile> Find(const v1::SuiteFiles::File& wanted, bool is_suite) {
    if (wanted.upload_id().empty() && files_.upload_id().empty()) {
      return Invalid(is_suite ? "the suite" : "a predictions file", " needs an uploadId");
    }
    ASSIGN_OR_RETURN(const OpenUpload open,
                     Open(wanted.upload_id().empty() ? files_.upload_id() : wanted.upload_id()));
    std::string path = wanted.path();
    if (path.empty() && open.tree.size() == 1) path = open.tree.begin()->first;
    if (path.empty() && is_suite) {
      ASSIGN_OR_RETURN(path, FindSuite(open));
    }
    if (!open.tree.contains(path) && path.starts_with(open.upload.wrapper)) {
      path.erase(0, open.upload.wrapper.size());
    }
    if (const File* file = FindFile(open.tree, path)) return NamedFile{path, *file};
    return Invalid(Quoted(open.upload.name), " has no file ", Quoted(wanted.path()));
  }

  absl::Status ReadPredictions(Suite& suite, v1::EvalPlan& plan) {
    const v1::Engine engine = plan.run().engine();
    if (engine != v1::ENGINE_UNSPECIFIED && engine != v1::ENGINE_PATCH) {
      return Invalid("only the patch engine takes predictions");
    }
    plan.mutable_run()->set_engine(v1::ENGINE_PATCH);
    std::vector<NamedFile> found;
    PredictionsFiles predictions{.for_each_record = [&](size_t index, const RecordReader& read) {
      return ReadRecords(found[index], read);
    }};
    for (const v1::SuiteFiles::File& wanted : files_.predictions()) {
      ASSIGN_OR_RETURN(const NamedFile named, Find(wanted, /*is_suite=*/false));
      RETURN_IF_ERROR(Spend(named.file));
      found.push_back(named);
      predictions.names.push_back(ToValidUtf8(named.path));
      for (const fs::path& copy : CopiesOf(named, main_.tree)) suite.answers.insert("/" / copy);
    }
    return AddPredictions(predictions, suite, plan);
  }

  // Folders within folders, and zips within a zip, must not multiply what one upload may hold.
  absl::Status Spend(const File& file) {
    bytes_ += std::ssize(file.content());
    if (bytes_ <= kMaxEvalBytes) return absl::OkStatus();
    return Invalid("the sources and predictions hold more than ", kMaxEvalBytes >> 20, " MiB");
  }

  absl::StatusOr<v1::UploadSourceRequest> RequestFor(const LocalSource& local,
                                                     const std::set<fs::path>& answers) const {
    v1::UploadSourceRequest request;
    if (!local.zip.empty()) {
      request.set_filename(ToValidUtf8(local.zip.filename().string()));
      request.set_zip(std::string(main_.tree.at(local.zip.string().substr(1)).content()));
      return request;
    }
    request.set_filename(local.folder.has_filename() ? ToValidUtf8(local.folder.filename().string())
                                                     : main_.upload.name);
    const Tree source = SourceIn(main_.tree, local.folder, answers);
    if (source.empty()) return Invalid("its source has no files but the suite's own");
    for (const auto& [path, file] : source) {
      v1::FileChunk& chunk = *request.add_files();
      const bool leaves = file.kind() == v1::FILE_KIND_SYMLINK && SymlinkLeavesTree(source, path);
      chunk.set_path(path);
      chunk.set_kind(leaves ? v1::FILE_KIND_DELETED : file.kind());
      chunk.set_data(std::string(file.content()));
    }
    return request;
  }

  absl::Status UploadSource(SuiteTask& one, const std::set<fs::path>& answers) {
    if (!one.task.source().has_upload_id()) return absl::OkStatus();
    std::string& id = sources_[one.local.zip.empty() ? one.local.folder : one.local.zip];
    if (id.empty()) {
      ASSIGN_OR_RETURN(v1::UploadSourceRequest whole, RequestFor(one.local, answers));
      bool is_sent = false;
      const auto send = [&](v1::UploadSourceRequest& message) {
        message = std::exchange(whole, {});
        return !std::exchange(is_sent, true);
      };
      ASSIGN_OR_RETURN(const v1::UploadSourceResponse stored, intake_.AcceptUpload(send, policy_));
      id = stored.upload_id();
      ASSIGN_OR_RETURN(const OpenUpload open, Open(id));
      for (const auto& [path, file] : open.tree) RETURN_IF_ERROR(Spend(file));
    }
    one.task.mutable_source()->set_upload_id(id);
    return absl::OkStatus();
  }

  const v1::SuiteFiles& files_;
  const Policy& policy_;
  RunStore& store_;
  Intake& intake_;
  // Empty if there is none.
  OpenUpload main_;
  // The ids of the uploads that were made.
  std::map<fs::path, std::string> sources_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<Suite> ReadUploadedSuite(const v1::SuiteFiles& files, v1::EvalPlan& plan,
                                        const Policy& policy, RunStore& store, Intake& intake) {
  // A name that the user gave must not be taken for a bad one from the predictions.
  const std::vector<FieldProblem> problems = FindProblems(plan);
  if (!problems.empty()) return Invalid(problems[0].message);
  SuiteUnpacker unpacker(files, policy, store, intake);
  absl::StatusOr<Suite> suite = unpacker.Read(plan);
  if (!suite.ok()) unpacker.DropSources();
  return suite;
}

}  // namespace fixrunner::orchestrator
