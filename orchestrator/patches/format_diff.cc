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

// No value: the contents are binary, or more than libgit2 can compare.
std::optional<std::string> TextHunks(absl::string_view before, absl::string_view after) {
  if (absl::StrContains(before, '\0') || absl::StrContains(after, '\0')) return std::nullopt;
  // On first use and not at start-up, because it loads the machine's CA certificates.
  [[maybe_unused]] static const int kStarted = git_libgit2_init();
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  std::string hunks;
  if (git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr,
                       &options, nullptr, nullptr, AppendHunkHeader, AppendLine, &hunks) != 0) {
    return std::nullopt;
  }
  return hunks;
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

  const std::optional<std::string> hunks = TextHunks(ContentOf(before), ContentOf(after));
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

}  // namespace fixrunner::orchestrator
