#include "orchestrator/evals/uploaded_folder.h"

#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {

std::optional<std::string> UploadedFolder::PathOf(const std::string& name) const {
  if (tree_.empty()) return std::nullopt;
  if (!base_ && name == upload_.name) return "";
  // It ends with a slash, unless it is the root.
  std::string path = (base_.value_or("") / name / "").lexically_normal();
  if (path == "." || path == "./") path.clear();
  const auto found = [&](absl::string_view rest) -> std::optional<std::string> {
    rest = absl::StripSuffix(rest, "/");
    const bool is_there = rest.empty() || tree_.contains(rest) || HasFolder(tree_, rest);
    return is_there ? std::optional(std::string(rest)) : std::nullopt;
  };
  if (path.starts_with('/')) return std::nullopt;
  for (absl::string_view wrapper = upload_.wrapper; !base_ && !wrapper.empty();
       wrapper.remove_prefix(wrapper.find('/') + 1)) {
    absl::string_view rest = path;
    if (absl::ConsumePrefix(&rest, wrapper) && found(rest)) return found(rest);
  }
  return found(path);
}

absl::Status UploadedFolder::Missing(const std::string& key, const std::string& name) const {
  if (tree_.empty()) {
    return Invalid(key, " names ", Quoted(name), ", so that must be uploaded with the suite");
  }
  return Invalid(key, " names ", Quoted(name), ", which is not in ", Quoted(upload_.name));
}

absl::StatusOr<std::string> UploadedFolder::ReadPatch(const std::string& key,
                                                      const std::string& name, Suite& suite) const {
  const std::optional<std::string> path = PathOf(name);
  if (!path) return Missing(key, name);
  const File* file = FindFile(tree_, *path);
  if (file == nullptr || file->kind() == v1::FILE_KIND_SYMLINK) {
    return Invalid(key, " names ", Quoted(name), ", which is a folder or a link, not a diff");
  }
  suite.answers.insert("/" + *path);
  return std::string(file->content());
}

absl::StatusOr<LocalSource> UploadedFolder::PlanSource(const std::string& name,
                                                       const std::optional<std::string>& ref,
                                                       v1::Source& source) const {
  if (IsGitUrl(name)) {
    source.mutable_git()->set_url(name);
    source.mutable_git()->set_ref(ref.value_or(""));
    return LocalSource();
  }
  if (ref) return Invalid("source.ref needs a git URL here, since an upload has no history");
  const std::optional<std::string> path = PathOf(name);
  if (!path) return Missing("source", name);
  // It stands in for the upload's id while the task is checked.
  source.set_upload_id(name);
  return tree_.contains(*path) ? LocalSource{.zip = "/" + *path}
                               : LocalSource{.folder = "/" + *path};
}

absl::Status UploadedFolder::Locate(v1::EvalTask& task) const {
  if (no_images_) task.clear_image();
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
