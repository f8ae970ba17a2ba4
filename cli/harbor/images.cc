#include "cli/harbor/images.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "cli/harbor/builder.h"
#include "cli/harbor/task_folder.h"
#include "cli/view/printable.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kImageKeyDigits = 32;
constexpr ptrdiff_t kShownLogLines = 15;
constexpr size_t kShownLineBytes = 300;

std::string EndOfBuildLog(const fs::path& log) {
  const std::vector<std::string> lines =
      absl::StrSplit(ReadFile(log).value_or(""), '\n', absl::SkipWhitespace());
  std::string text;
  for (auto line = lines.end() - std::min(kShownLogLines, std::ssize(lines)); line != lines.end();
       ++line) {
    const absl::string_view bare = absl::StripTrailingAsciiWhitespace(*line);
    absl::StrAppend(&text, "  ", PrintableLog(Shortened(bare, kShownLineBytes)), "\n");
  }
  return text;
}

class ImageProvider {
 public:
  ImageProvider(bool afresh, ImageCache& cache, StatusLine& status)
      : afresh_(afresh), cache_(cache), status_(status) {}

  absl::Status Provide(const ImageOrder& order, const std::string& progress, v1::EvalTask& task) {
    const std::string name = PrintableLine(order.task_id);
    status_.Show("looking for the images", name);
    ASSIGN_OR_RETURN(const bool is_prebuilt, TakesPrebuilt(order));
    if (is_prebuilt) return absl::OkStatus();

    ASSIGN_OR_RETURN(const std::string digest, DigestOfFolder(order.context));
    // The Dockerfile may be a link, whose text is then not in the folder.
    const std::string key = Digest().Add(digest).Add(order.dockerfile).Hex();
    ASSIGN_OR_RETURN(const fs::path entry, cache_.Use(key.substr(0, kImageKeyDigits)));
    const fs::path layout = entry / "image";
    task.set_image("oci:" + layout.string());
    const bool is_first_use = seen_.insert(key).second;
    std::error_code ignored;
    if (fs::exists(layout, ignored) && !(afresh_ && is_first_use)) return absl::OkStatus();

    if (!missing_tool_.empty()) {
      return Invalid("building the Dockerfile of ", Quoted(order.task_id), " needs ", missing_tool_,
                     ", which is not on PATH; on Debian or Ubuntu: apt-get install buildah runc");
    }
    status_.Print(absl::StrCat("Building the image of ", name, progress, "\n"));
    status_.Show("building " + name);
    const fs::path log = entry / "build.log";
    const absl::Status built = Build(order, layout, log);
    if (!absl::IsAborted(built)) return built;
    status_.Print(absl::StrCat(EndOfBuildLog(log), "The image of ", name,
                               " did not build. The whole log is ", PrintableLine(log.string()),
                               "\n"));
    task.mutable_harbor()->set_fault(absl::StrCat("Its image did not build: ", built.message()));
    task.clear_image();
    task.clear_source();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<const Builder*> OpenBuilder() {
    if (!builder_) {
      ASSIGN_OR_RETURN(Builder opened, Builder::Open(cache_.folder()));
      builder_.emplace(std::move(opened));
    }
    return &*builder_;
  }

  absl::StatusOr<bool> TakesPrebuilt(const ImageOrder& order) {
    if (order.prebuilt.empty()) return false;
    if (!missing_tool_.empty()) return true;
    // Registries limit the requests for manifests, and the executor keeps what it has pulled.
    ASSIGN_OR_RETURN(const fs::path entry,
                     cache_.Use(Digest().Add(order.prebuilt).Hex().substr(0, kImageKeyDigits)));
    std::error_code ignored;
    if (!afresh_ && fs::exists(entry / "found", ignored)) return true;
    ASSIGN_OR_RETURN(const Builder* builder, OpenBuilder());
    if (builder->CanHave(order.prebuilt)) {
      RETURN_IF_ERROR(WriteFile(entry / "found", ""));
      return true;
    }
    status_.Print(PrintableLine(absl::StrCat("The image ", order.prebuilt, " cannot be had, so ",
                                             order.task_id, " gets that of its Dockerfile.")) +
                  "\n");
    return false;
  }

  absl::Status Build(const ImageOrder& order, const fs::path& layout, const fs::path& log) {
    ASSIGN_OR_RETURN(const Builder* builder, OpenBuilder());
    ASSIGN_OR_RETURN(const TempFolder scratch, TempFolder::Create(cache_.folder()));
    const fs::path made = scratch.path() / "new";
    RETURN_IF_ERROR(builder->Build(order.dockerfile, order.context, order.timeout, made, log));
    return cache_.Store(made, layout);
  }

  const bool afresh_;
  ImageCache& cache_;
  StatusLine& status_;
  const std::string missing_tool_ = Builder::MissingTool();
  std::optional<Builder> builder_;
  // The keys of the orders so far.
  std::set<std::string> seen_;
};

}  // namespace

absl::Status ProvideImages(const std::vector<ImageOrder>& orders, bool afresh, ImageCache& cache,
                           Suite& suite, StatusLine& status) {
  ImageProvider provider(afresh, cache, status);
  int number = 0;
  for (const ImageOrder& order : orders) {
    const std::string progress =
        orders.size() == 1 ? "" : absl::StrCat(" (", ++number, " of ", orders.size(), ")");
    RETURN_IF_ERROR(
        provider.Provide(order, progress, suite.tasks[suite.by_id.at(order.task_id)].task));
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::cli
