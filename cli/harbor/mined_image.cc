#include "cli/harbor/mined_image.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/rules/image_name.h"
#include "cli/harbor/dockerfile.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/machine/home_layout.h"

namespace fixrunner::cli {
namespace {

struct OfficialImage {
  const char* toolchain;
  const char* name;
  // The part of a version that is a tag.
  const char* tag;
};

// Each has git, a C compiler and Python 3, which the verifier is written in.
constexpr OfficialImage kOfficialImages[] = {{"rust", "rust", R"(\d+\.\d+)"},
                                             {"go", "golang", R"(\d+\.\d+)"},
                                             {"node", "node", R"(\d+)"},
                                             {"python", "python", R"(\d+\.\d+)"}};

std::map<std::string, std::string> WithHomeFilledIn(std::map<std::string, std::string> variables) {
  for (auto& [name, value] : variables) {
    absl::StrReplaceAll({{"${$}", "$"}, {"${HOME}", kMinedHome}}, &value);
  }
  return variables;
}

template <typename Words>
std::string ShellLine(const std::string& directory, const Words& words) {
  const auto quote = [](std::string* out, const std::string& word) { *out += ShellQuoted(word); };
  return absl::StrCat("(cd ", ShellQuoted(absl::StrCat(kMinedRepository, "/", directory)), " && ",
                      absl::StrJoin(words, " ", quote), ")");
}

}  // namespace

absl::StatusOr<std::string> BaseImageOf(const v1::Run& trial) {
  if (!trial.image().empty()) {
    ASSIGN_OR_RETURN(const ImageName name, ParseImageName(trial.image()));
    if (!name.path.empty()) return FailedPrecondition("its image is in no registry");
    return absl::StrCat(name.registry, "/", name.repository, name.version);
  }
  std::vector<std::string> images;
  for (const v1::Toolchain& toolchain : trial.toolchains()) {
    if (toolchain.name() == "uv") continue;
    const auto* image =
        std::ranges::find(kOfficialImages, toolchain.name(), &OfficialImage::toolchain);
    std::string tag;
    if (image == std::end(kOfficialImages) ||
        !RE2::PartialMatch(toolchain.version(), absl::StrCat("(", image->tag, ")"), &tag)) {
      return FailedPrecondition(
          "it needs ", toolchain.name(), " ", toolchain.version(),
          ", and only releases of Python, Node.js, Go and Rust have an image");
    }
    images.push_back(absl::StrCat(image->name, ":", tag));
  }
  if (images.size() == 1) return images[0];
  return FailedPrecondition(images.empty() ? "its commands name no toolchain"
                                           : "no official image has all its toolchains",
                            ", so it needs an --image");
}

std::map<std::string, std::string> MinedVariables(const orchestrator::InstallPlan& plan,
                                                  const v1::RunRequest& run) {
  std::map<std::string, std::string> variables(run.env().begin(), run.env().end());
  variables.merge(WithHomeFilledIn(plan.setup.environment));
  variables.merge(executor::HomeVariables(kMinedHome, kMinedRepository, ""));
  variables.erase("PATH");
  variables.emplace("LANG", "C.UTF-8");
  return variables;
}

std::string InstallScript(const orchestrator::InstallPlan& plan, const v1::RunRequest& run) {
  const orchestrator::InstallSetup& setup = plan.setup;
  std::string script = "#!/bin/sh\nset -e\n";
  const auto& install = run.commands().install().words();
  if (install.empty()) return script;
  if (!setup.home_files.empty()) {
    absl::StrAppend(&script, "cp -R \"${0%/*}/home/.\" ", kMinedHome, "\n");
  }
  auto variables = WithHomeFilledIn(setup.install_environment);
  variables.merge(MinedVariables(plan, run));
  for (const auto& [name, value] : variables) {
    absl::StrAppend(&script, "export ", name, "=", ShellQuoted(value), "\n");
  }
  orchestrator::Words wrapped = setup.wrapper;
  wrapped.insert(wrapped.end(), install.begin(), install.end());
  for (const auto& words : setup.before) script += ShellLine(plan.setup_directory, words) + "\n";
  script += ShellLine(plan.directory, wrapped) + "\n";
  for (const auto& words : setup.after) script += ShellLine(plan.setup_directory, words) + "\n";
  if (!plan.precompile.words().empty()) {
    script += ShellLine(run.directory(), plan.precompile.words()) + " || true\n";
  }
  return script;
}

std::string MinedDockerfile(const std::string& base, const orchestrator::InstallPlan& plan,
                            const v1::RunRequest& run) {
  auto home = executor::HomeVariables(kMinedHome, kMinedRepository, "$PATH");
  std::string text = absl::StrCat("FROM ", base, "\nUSER root\nENV PATH=", home["PATH"], "\n");
  for (const auto& [name, value] : MinedVariables(plan, run)) {
    // ENV cannot hold several lines. The scripts set them all the same.
    if (absl::StrContains(value, '\n')) continue;
    absl::StrAppend(&text, "ENV ", name, "=", DockerQuoted(value), "\n");
  }
  absl::StrAppend(&text, "WORKDIR ", kMinedRepository, "\nCOPY source/ ./\n",
                  "RUN git init -q && git add -Af && "
                  "git -c user.name=task -c user.email=task@localhost commit -qm Source\n"
                  "COPY install/ /tmp/install/\n"
                  "RUN sh /tmp/install/install.sh && rm -r /tmp/install\n");
  return text;
}

}  // namespace fixrunner::cli
