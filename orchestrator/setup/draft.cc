#include "orchestrator/setup/draft.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/intake/project_file.h"

namespace fixrunner::orchestrator {
namespace {

constexpr char kChosenByModel[] = "Chosen by a model. The tests ran with it.";

std::string DetectedFrom(const Words& manifests) {
  return absl::StrCat("Detected from ",
                      manifests.empty() ? "the test files" : absl::StrJoin(manifests, ", "), ".");
}

void AddCommandOrigins(const v1::Commands& commands, const v1::Commands& chosen,
                       const DetectedProject& detected, Origins& origins) {
  const auto origin = [](const v1::Argv& argv, bool is_chosen, const Words& manifests) {
    if (is_chosen) return std::string(kChosenByModel);
    return argv.words().empty() ? "None was detected. \"\" skips the step."
                                : DetectedFrom(manifests);
  };
  origins["install"] = origin(commands.install(), chosen.has_install(), detected.root_manifests);
  origins["test"] = origin(commands.test(), chosen.has_test(), detected.manifests);
  origins["build"] = origin(commands.build(), chosen.has_build(), detected.manifests);
  if (!commands.build().words().empty()) origins["build"] += " \"\" skips it.";
}

// A range is left out, since it does not say which version to use.
void AddPins(const Task& task, const Tree& source, v1::RunRequest& values, Origins& origins) {
  for (const v1::ToolchainNeed& need : DetectToolchains(source, task.request())) {
    if (need.optional() || !HasMatch(need.version(), R"(^\d+(\.\d+)*$)")) continue;
    if (!values.mutable_toolchains()->insert({need.name(), need.version()}).second) continue;
    origins["toolchains." + need.name()] =
        absl::StrCat("From ", need.origin(), ". Delete this line to follow that.");
  }
}

}  // namespace

std::string DraftProjectFile(const Task& task, const Tree& source, const v1::RunRequest& chosen) {
  const v1::RunRequest& request = task.request();
  v1::RunRequest values = chosen;
  Origins origins = {{"timeout", kChosenByModel}};
  for (const auto& [name, value] : chosen.env()) origins["env." + name] = kChosenByModel;
  for (const auto& [name, value] : chosen.toolchains())
    origins["toolchains." + name] = kChosenByModel;

  values.set_image(request.image());
  origins["image"] = "From --image. Commands run in it, with its toolchains.";
  values.set_directory(request.directory());
  origins["directory"] =
      chosen.directory().empty()
          ? "The root has no project with tests, and this is the only one below it."
          : kChosenByModel;
  *values.mutable_commands() = request.commands();
  const auto& test = request.commands().test().words();
  AddCommandOrigins(
      request.commands(), chosen.commands(),
      DetectProject(source, request.directory(), {.test = {test.begin(), test.end()}}), origins);
  if (request.image().empty()) AddPins(task, source, values, origins);
  return WriteProjectFile(values, origins);
}

}  // namespace fixrunner::orchestrator
