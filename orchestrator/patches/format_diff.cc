#include "orchestrator/patches/format_diff.h"

#include <git2/diff.h>
#include <git2/global.h>

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/patches/git_binary.h"
#include "orchestrator/patches/header_names.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kShortId = 7;
constexpr size_t kFullId = 40;
constexpr int kContextLines = 3;

absl::string_view ModeOf(const File& file) {
  if (file.kind() == v1::FILE_KIND_SYMLINK) return "120000";
  return file.kind() == v1::FILE_KIND_EXECUTABLE ? "100755" : "100644";
}

absl::string_view ContentOf(const File* file) { return file == nullptr ? "" : file->content(); }

std::string IdOf(const File* file, size_t digits) {
  return file == nullptr ? std::string(digits, '0') : BlobId(file->content()).substr(0, digits);
}

int AppendHunkHeader(const git_diff_delta*, const git_diff_hunk* hunk, void* out) {
  static_cast<std::string*>(out)->append(hunk->header, hunk->header_len);
  return 0;
}

int AppendLine(const git_diff_delta*, const git_diff_hunk*, const git_diff_line* line, void* out) {
  std::string& text = *static_cast<std::string*>(out);
  // The other origins are notes of a missing newline, which are whole as they are.
  if (absl::StrContains(" +-", line->origin)) text += line->origin;
  text.append(line->content, line->content_len);
  return 0;
}

int AppendEdit(const git_diff_delta*, const git_diff_hunk* hunk, void* out) {
  // An empty range is given by the line before it.
  const int old_begin = hunk->old_start - (hunk->old_lines > 0 ? 1 : 0);
  const int new_begin = hunk->new_start - (hunk->new_lines > 0 ? 1 : 0);
  static_cast<std::vector<LineEdit>*>(out)->push_back(
      {old_begin, old_begin + hunk->old_lines, new_begin, new_begin + hunk->new_lines});
  return 0;
}

// What the callbacks gather. No value: the contents are binary, or more than libgit2 can compare.
template <typename Gathered>
std::optional<Gathered> CompareText(absl::string_view before, absl::string_view after, int context,
                                    git_diff_hunk_cb on_hunk, git_diff_line_cb on_line) {
  if (absl::StrContains(before, '\0') || absl::StrContains(after, '\0')) return std::nullopt;
  // On first use and not at start-up, because it loads the machine's CA certificates.
  [[maybe_unused]] static const int kStarted = git_libgit2_init();
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  options.context_lines = context;
  Gathered gathered;
  if (git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                       &options, nullptr, nullptr, on_hunk, on_line, &gathered) != 0) {
    return std::nullopt;
  }
  return gathered;
}

// One of the two files may be null.
void AppendFile(const std::string& path, const File* before, const File* after, std::string& out) {
  const std::string old_name = QuoteName("a/" + path);
  const std::string new_name = QuoteName("b/" + path);
  absl::StrAppend(&out, "diff --git ", old_name, " ", new_name, "\n");
  std::string steady_mode;
  if (before == nullptr) {
    absl::StrAppend(&out, "new file mode ", ModeOf(*after), "\n");
  } else if (after == nullptr) {
    absl::StrAppend(&out, "deleted file mode ", ModeOf(*before), "\n");
  } else if (before->kind() != after->kind()) {
    absl::StrAppend(&out, "old mode ", ModeOf(*before), "\nnew mode ", ModeOf(*after), "\n");
  } else {
    steady_mode = absl::StrCat(" ", ModeOf(*after));
  }
  if (ContentOf(before) == ContentOf(after)) return;

  const std::optional<std::string> hunks = CompareText<std::string>(
      ContentOf(before), ContentOf(after), kContextLines, AppendHunkHeader, AppendLine);
  const size_t digits = hunks ? kShortId : kFullId;
  absl::StrAppend(&out, "index ", IdOf(before, digits), "..", IdOf(after, digits), steady_mode,
                  "\n");
  if (hunks) {
    absl::StrAppend(&out, "--- ", before == nullptr ? kNoFile : old_name, "\n+++ ",
                    after == nullptr ? kNoFile : new_name, "\n", *hunks);
  } else {
    absl::StrAppend(&out, "GIT binary patch\n", FormatBinaryHunk(ContentOf(after)),
                    FormatBinaryHunk(ContentOf(before)));
  }
}

bool IsSymlink(const File& file) { return file.kind() == v1::FILE_KIND_SYMLINK; }

}  // namespace

std::string FormatDiff(const Tree& before, const Change& change) {
  std::string diff;
  for (const auto& [path, file] : change) {
    const File* old = FindFile(before, path);
    if (old == nullptr ? !file : file == *old) continue;
    // Git turns a file into a symlink, or back, by deleting it and making it anew.
    if (old != nullptr && file && IsSymlink(*old) != IsSymlink(*file)) {
      AppendFile(path, old, nullptr, diff);
      old = nullptr;
    }
    AppendFile(path, old, file ? &*file : nullptr, diff);
  }
  return diff;
}

std::optional<std::vector<LineEdit>> LineEdits(absl::string_view before, absl::string_view after) {
  return CompareText<std::vector<LineEdit>>(before, after, /*context=*/0, AppendEdit, nullptr);
}

}  // namespace fixrunner::orchestrator
