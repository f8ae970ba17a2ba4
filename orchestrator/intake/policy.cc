#include "orchestrator/intake/policy.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/rules/image_name.h"
#include "common/status.h"
#include "orchestrator/engines/agent_recipes.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kOwnerTimeoutSeconds = 10 * 60;
// A detected command may start with the first program where the second is allowed.
constexpr std::pair<absl::string_view, absl::string_view> kDetectedFor[] = {
    {"uv", "python3"}, {"poetry", "python3"}, {"pdm", "python3"}, {"sh", "npm"},
    {"sh", "pnpm"},    {"sh", "yarn"},        {"sh", "bun"}};

absl::Status CheckTimeout(int seconds, int limit, Setting setting) {
  if (seconds <= limit) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("a timeout of ", seconds, " seconds is over the ",
                                                 limit, " that ", InfoOf(setting).key, " allows"));
}

}  // namespace

Policy Policy::ForOwner() {
  Policy policy{.is_owner = true, .allow_local_paths = true, .starts_named_agents = true};
  policy.default_timeouts.set_install(kOwnerTimeoutSeconds);
  policy.default_timeouts.set_test(kOwnerTimeoutSeconds);
  policy.default_timeouts.set_build(kOwnerTimeoutSeconds);
  return policy;
}

Policy Policy::ForNetwork(const Settings& settings) {
  Policy policy{
      .token = settings.Text(Setting::kAccessToken),
      .allow_local_paths = settings.Flag(Setting::kAllowCustomRepoPaths),
      .allowed_programs = settings.List(Setting::kAllowedCommands),
      .image_registries = settings.List(Setting::kAllowedImageRegistries),
      .grants_to_commands = settings.Text(Setting::kNetworkAgentGrants) != "none",
      .starts_named_agents = settings.Text(Setting::kNetworkAgentGrants) == "all",
      .limits = {.entries = settings.Number(Setting::kMaxUploadEntries),
                 .unpacked_bytes = settings.Number(Setting::kMaxUnpackedBytes),
                 .archive_bytes = settings.Number(Setting::kMaxUploadBytes),
                 .from_settings = true},
      .max_queued_runs = settings.Number(Setting::kMaxQueuedRuns),
      .address_rule = AddressRule{.allowed_hosts = settings.List(Setting::kInstallAllowedHosts)}};
  const auto seconds = [&](Setting setting) { return static_cast<int>(settings.Number(setting)); };
  policy.default_timeouts.set_install(seconds(Setting::kInstallTimeoutSeconds));
  policy.default_timeouts.set_test(seconds(Setting::kTestTimeoutSeconds));
  policy.default_timeouts.set_build(seconds(Setting::kBuildTimeoutSeconds));
  return policy;
}

absl::Status Policy::CheckPrograms(const v1::RunRequest& request, const v1::Commands& given) const {
  if (is_owner) return absl::OkStatus();
  for (const auto& [name, value] : request.env()) {
    if (name != "PATH" && !name.starts_with("LD_")) continue;
    return Invalid("env may not set ", name,
                   " here, since ALLOWED_COMMANDS decides what a command starts");
  }
  const auto allows = [&](absl::string_view program) {
    return std::ranges::count(allowed_programs, program) > 0;
  };
  const v1::Commands& commands = request.commands();
  for (const v1::Argv* argv :
       {&commands.install(), &commands.test(), &commands.build(), &request.agent()}) {
    if (argv->words().empty() || allows(argv->words(0))) continue;
    if (argv == &request.agent() && starts_named_agents && RecipeOf(*argv) != nullptr) continue;
    const bool detected = (argv == &commands.install() && !given.has_install()) ||
                          (argv == &commands.test() && !given.has_test());
    if (detected && std::ranges::any_of(kDetectedFor, [&](const auto& pair) {
          return pair.first == argv->words(0) && allows(pair.second);
        })) {
      continue;
    }
    return absl::InvalidArgumentError(absl::StrCat("Command not allowed: ", argv->words(0),
                                                   ". ALLOWED_COMMANDS permits ",
                                                   absl::StrJoin(allowed_programs, ", ")));
  }
  return absl::OkStatus();
}

absl::Status Policy::CheckImage(const std::string& image) const {
  if (is_owner || image.empty() || image == kNoImage) return absl::OkStatus();
  ASSIGN_OR_RETURN(const ImageName name, ParseImageName(image));
  if (name.IsListed(image_registries)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "Image not allowed: ", image, ". ",
      name.path.empty() ? "" : "A network client cannot name a path. ",
      "ALLOWED_IMAGE_REGISTRIES permits ",
      image_registries.empty() ? "no registry" : absl::StrJoin(image_registries, ", ")));
}

void Policy::ShortenTimeouts(v1::Timeouts& timeouts) const {
  if (is_owner) return;
  if (timeouts.install() > default_timeouts.install())
    timeouts.set_install(default_timeouts.install());
  if (timeouts.test() > default_timeouts.test()) timeouts.set_test(default_timeouts.test());
  if (timeouts.build() > default_timeouts.build()) timeouts.set_build(default_timeouts.build());
}

absl::Status Policy::Apply(v1::RunRequest& request) const {
  RETURN_IF_ERROR(CheckImage(request.image()));
  RETURN_IF_ERROR(CheckPrograms(request, request.commands()));
  return SettleTimeouts(*request.mutable_timeouts());
}

absl::Status Policy::SettleTimeouts(v1::Timeouts& timeouts) const {
  const v1::Timeouts& limits = default_timeouts;
  v1::Timeouts complete = limits;
  complete.MergeFrom(timeouts);
  timeouts = complete;
  if (is_owner) return absl::OkStatus();
  RETURN_IF_ERROR(
      CheckTimeout(timeouts.install(), limits.install(), Setting::kInstallTimeoutSeconds));
  RETURN_IF_ERROR(CheckTimeout(timeouts.test(), limits.test(), Setting::kTestTimeoutSeconds));
  return CheckTimeout(timeouts.build(), limits.build(), Setting::kBuildTimeoutSeconds);
}

}  // namespace fixrunner::orchestrator
