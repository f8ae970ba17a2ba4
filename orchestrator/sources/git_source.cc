#include "orchestrator/sources/git_source.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/types/span.h"
#include "common/files.h"
#include "common/http/url.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/subprocess.h"
#include "common/text.h"
#include "orchestrator/sources/git_remote.h"
#include "orchestrator/trees/tree_builder.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

// Contents are read in batches of about this size, so that a large source is never all in memory.
constexpr uint64_t kBatchBytes = uint64_t{32} << 20;
// The room for a commit's listing. One that names a folder many times over can be endless, however
// small the download.
constexpr uint64_t kListingBytes = uint64_t{16} << 20;
constexpr uint64_t kListingBytesPerEntry = 1024;

struct Blob {
  std::string id;
  std::string path;
  v1::FileKind kind;
  uint64_t size;
};

absl::Status CheckSource(const v1::GitSource& source) {
  const std::string& url = source.url();
  if (url.empty() || url[0] == '-' || std::any_of(url.begin(), url.end(), absl::ascii_iscntrl)) {
    return Invalid("the git URL is malformed");
  }
  static const LazyRE2 kNotOneRef = {R"(^[-+]|[[:cntrl:] ~^:?*\[\\]|\.\.|@\{)"};
  if (RE2::PartialMatch(source.ref(), *kNotOneRef)) {
    return Invalid(Quoted(source.ref()), " is not the name of a branch, tag or commit");
  }
  return absl::OkStatus();
}

uint64_t BytesUnder(const fs::path& folder) {
  uint64_t total = 0;
  std::error_code error;  // Git renames files while they are counted.
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const uint64_t size = entry->file_size(error);
    if (!error) total += size;
  }
  return total;
}

// Git's complaint, on one line.
std::string Reason(const ToolResult& result) {
  constexpr size_t kMaxBytes = 600;
  static const LazyRE2 kUserInfo = {R"(://[^/\s]*@)"};
  static const LazyRE2 kQuery = {R"((://[^\s?']*)\?[^\s']*)"};
  static const LazyRE2 kBreaks = {R"([[:cntrl:] ]+)"};
  std::string text = ToValidUtf8(result.err);
  RE2::GlobalReplace(&text, *kUserInfo, "://");
  RE2::GlobalReplace(&text, *kQuery, "\\1");
  RE2::GlobalReplace(&text, *kBreaks, " ");
  return ToValidUtf8(absl::StripAsciiWhitespace(text).substr(0, kMaxBytes));
}

// Fetches into a bare repository and reads the objects. With no checkout, none of the repository's
// attributes or filters has any effect.
class Fetcher {
 public:
  Fetcher(GitRemote remote, fs::path folder, const GitOptions& options)
      : remote_(std::move(remote)), folder_(std::move(folder)), options_(options) {}

  absl::StatusOr<FetchedCommit> Fetch(const std::string& ref) {
    if (options_.address_rule) RETURN_IF_ERROR(CheckThatGitCanPin());
    RETURN_IF_ERROR(Output({"init", "--quiet", "--bare", "--template="}).status());
    ASSIGN_OR_RETURN(const std::string commit, Download(ref.empty() ? "HEAD" : ref));
    FetchedCommit fetched;
    ASSIGN_OR_RETURN(const std::vector<Blob> blobs, ListBlobs(commit, fetched.warnings));
    ASSIGN_OR_RETURN(fetched.tree, ReadBlobs(blobs));
    return fetched;
  }

 private:
  absl::Status KeepGoing() const {
    if (options_.keep_going) RETURN_IF_ERROR(options_.keep_going());
    return options_.limits.CheckArchiveBytes(BytesUnder(folder_ / "objects"));
  }

  absl::StatusOr<ToolResult> Git(const std::vector<std::string>& arguments, std::string input = "",
                                 size_t max_output = SIZE_MAX) const {
    RETURN_IF_ERROR(KeepGoing());
    ToolCall call{.argv = {"git", "--git-dir", folder_, "-c", "fetch.unpackLimit=1", "-c",
                           "core.hooksPath=/dev/null"},
                  .environment = remote_.environment,
                  .input = std::move(input),
                  .timeout = deadline_ - absl::Now(),
                  .keep_going = [this] { return KeepGoing(); },
                  .max_output_bytes = max_output};
    call.environment["GIT_TERMINAL_PROMPT"] = "0";
    for (const std::string& setting : remote_.settings) {
      call.argv.insert(call.argv.end(), {"-c", setting});
    }
    call.argv.insert(call.argv.end(), arguments.begin(), arguments.end());
    absl::StatusOr<ToolResult> result = RunTool(call);
    if (absl::IsNotFound(result.status())) {
      return FailedPrecondition("git is not installed");
    }
    if (absl::IsDeadlineExceeded(result.status())) {
      return absl::DeadlineExceededError(
          absl::StrCat("it took longer than ", absl::FormatDuration(options_.timeout)));
    }
    return result;
  }

  absl::StatusOr<std::string> Output(const std::vector<std::string>& arguments,
                                     std::string input = "", size_t max_output = SIZE_MAX) const {
    ASSIGN_OR_RETURN(ToolResult result, Git(arguments, std::move(input), max_output));
    if (result.exit_code != 0) {
      return absl::InternalError(absl::StrCat("git ", arguments[0], " failed: ", Reason(result)));
    }
    return std::move(result.out);
  }

  // An older git would ignore http.curloptResolve and look the host up again.
  absl::Status CheckThatGitCanPin() const {
    static const LazyRE2 kVersion = {R"((\d+)\.(\d+))"};
    ASSIGN_OR_RETURN(const std::string text, Output({"version"}));
    std::pair<int, int> version;
    if (RE2::PartialMatch(text, *kVersion, &version.first, &version.second) &&
        version >= std::pair(2, 37)) {
      return absl::OkStatus();
    }
    return FailedPrecondition("URLs from network clients need git 2.37 or later");
  }

  absl::StatusOr<ToolResult> GitFetch(std::vector<std::string> arguments) const {
    constexpr size_t kMaxChatter = size_t{1} << 20;
    arguments.insert(arguments.begin(),
                     {"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"});
    return Git(arguments, "", kMaxChatter);
  }

  // Gives the commit's id.
  absl::StatusOr<std::string> Download(const std::string& ref) const {
    static const LazyRE2 kCommitId = {"[[:xdigit:]]{7,40}"};
    std::string name = "FETCH_HEAD";
    ASSIGN_OR_RETURN(ToolResult result, GitFetch({"--depth=1", "--", remote_.url, ref}));
    if (result.exit_code != 0 && RE2::FullMatch(ref, *kCommitId)) {
      // No server takes a shortened id, and some take no id at all: search the history for it.
      name = ref;
      ASSIGN_OR_RETURN(result, GitFetch({"--", remote_.url, "refs/heads/*:refs/fetched/heads/*",
                                         "refs/tags/*:refs/fetched/tags/*"}));
    }
    if (result.exit_code != 0) return absl::NotFoundError(Reason(result));
    ASSIGN_OR_RETURN(result, Git({"rev-parse", "--quiet", "--verify", name + "^{commit}"}));
    if (result.exit_code != 0) return absl::NotFoundError("it has no commit " + Quoted(ref));
    return std::string(absl::StripAsciiWhitespace(result.out));
  }

  absl::StatusOr<std::vector<Blob>> ListBlobs(const std::string& commit,
                                              std::vector<std::string>& warnings) const {
    const SourceLimits& limits = options_.limits;
    const absl::StatusOr<std::string> listing =
        Output({"ls-tree", "-r", "-z", "--long", commit}, "",
               kListingBytes + limits.entries * kListingBytesPerEntry);
    if (absl::IsOutOfRange(listing.status())) return limits.CheckEntries(limits.entries + 1);
    RETURN_IF_ERROR(listing.status());
    std::vector<Blob> blobs;
    uint64_t bytes = 0;
    for (const absl::string_view line : absl::StrSplit(*listing, '\0', absl::SkipEmpty())) {
      // <mode> <type> <id> <size> TAB <path>
      const size_t tab = line.find('\t');
      const std::vector<std::string> fields =
          absl::StrSplit(line.substr(0, tab), ' ', absl::SkipEmpty());
      Blob blob{fields.at(2), std::string(line.substr(tab + 1)), KindOf(fields.at(0))};
      if (IsLeftOutOfSources(blob.path)) continue;
      RETURN_IF_ERROR(limits.CheckEntries(std::ssize(blobs) + std::ssize(warnings) + 1));
      if (!absl::SimpleAtoi(fields.at(3), &blob.size)) {
        warnings.push_back(absl::StrCat("the submodule ", Quoted(blob.path), " was not fetched"));
        continue;
      }
      bytes += blob.size;
      RETURN_IF_ERROR(limits.CheckUnpackedBytes(bytes));
      blobs.push_back(std::move(blob));
    }
    return blobs;
  }

  static v1::FileKind KindOf(absl::string_view mode) {
    if (mode == "120000") return v1::FILE_KIND_SYMLINK;
    return mode == "100755" ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
  }

  absl::StatusOr<Tree> ReadBlobs(absl::Span<const Blob> blobs) const {
    ASSIGN_OR_RETURN(TreeBuilder builder, TreeBuilder::Create(options_.scratch, options_.limits));
    while (!blobs.empty()) {
      size_t count = 0;
      for (uint64_t bytes = 0; count < blobs.size() && bytes < kBatchBytes; ++count) {
        bytes += blobs[count].size;
      }
      RETURN_IF_ERROR(ReadBatch(blobs.first(count), builder));
      blobs.remove_prefix(count);
    }
    return std::move(builder).Finish();
  }

  absl::Status ReadBatch(absl::Span<const Blob> blobs, TreeBuilder& builder) const {
    std::string ids;
    for (const Blob& blob : blobs) absl::StrAppend(&ids, blob.id, "\n");
    ASSIGN_OR_RETURN(const std::string output,
                     Output({"cat-file", "--batch", "--buffer"}, std::move(ids)));
    absl::string_view rest = output;
    for (const Blob& blob : blobs) {
      const std::string header = absl::StrCat(blob.id, " blob ", blob.size, "\n");
      if (!absl::StartsWith(rest, header) || rest.size() <= header.size() + blob.size) {
        return absl::InternalError(absl::StrCat("git cannot read ", Quoted(blob.path)));
      }
      RETURN_IF_ERROR(builder.Begin(blob.path, blob.kind));
      RETURN_IF_ERROR(builder.Append(rest.substr(header.size(), blob.size)));
      rest.remove_prefix(header.size() + blob.size + 1);
    }
    return absl::OkStatus();
  }

  const GitRemote remote_;
  const fs::path folder_;
  const GitOptions& options_;
  const absl::Time deadline_ = absl::Now() + options_.timeout;
};

}  // namespace

absl::StatusOr<FetchedCommit> FetchGit(const v1::GitSource& source, const GitOptions& options) {
  RETURN_IF_ERROR(CheckSource(source));
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create(options.scratch));
  ASSIGN_OR_RETURN(GitRemote remote,
                   options.address_rule
                       ? RemoteForNetworkClient(source.url(), *options.address_rule, folder.path())
                       : RemoteForOwner(source.url()));
  absl::StatusOr<FetchedCommit> fetched =
      Fetcher(std::move(remote), folder.path(), options).Fetch(source.ref());
  if (fetched.ok()) return fetched;
  return WithContext(fetched.status(), "cannot fetch " + Quoted(WithoutCredentials(source.url())));
}

}  // namespace fixrunner::orchestrator
