#include "orchestrator/ecosystems/node/toolchain_pins.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/node/least_node.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// The numbers behind a name that version managers know. Empty for one that any version meets.
std::string NodeVersionNamed(const std::string& version) {
  // Those with long-term support, from Node.js 4 on.
  static constexpr absl::string_view kCodenames[] = {"argon",  "boron",   "carbon",  "dubnium",
                                                     "erbium", "fermium", "gallium", "hydrogen",
                                                     "iron",   "jod",     "krypton"};
  const std::string name = absl::AsciiStrToLower(version);
  if (IsAmong(name, "node stable current default")) return "";
  if (IsAmong(name, "lts lts/* lts/latest lts-latest")) return "18 || 20 || 22 || 24 || 26";
  const absl::string_view codename = absl::StripPrefix(absl::StripPrefix(name, "lts/"), "lts-");
  const auto* found = std::ranges::find(kCodenames, codename);
  return found == std::end(kCodenames) ? version : std::to_string(4 + 2 * (found - kCodenames));
}

std::string StringAtPointer(const nlohmann::json& value, const std::string& pointer) {
  const nlohmann::json::json_pointer place(pointer);
  return value.contains(place) && value[place].is_string() ? value[place].get<std::string>() : "";
}

// `devEngines.runtime` is one entry, or a list of them.
std::string DevEngineVersion(const nlohmann::json& manifest) {
  for (const std::string entry : {"", "/0", "/1", "/2"}) {
    const std::string place = "/devEngines/runtime" + entry;
    if (StringAtPointer(manifest, place + "/name") == "node") {
      return StringAtPointer(manifest, place + "/version");
    }
  }
  return "";
}

std::string NoOlderThan(const std::string& least, const std::string& range) {
  return absl::StrJoin(absl::StrSplit(range, "||"), " || ",
                       [&](std::string* text, absl::string_view part) {
                         absl::StrAppend(text, absl::StripAsciiWhitespace(part), " >=", least);
                       });
}

}  // namespace

std::vector<v1::ToolchainNeed> NodeToolchains(const Tree& tree, const v1::Commands& commands) {
  const ToolchainUse use =
      UseOfToolchain(commands, "node|np[mx]|pnp[mx]|yarn|corepack|jest|vitest|mocha|ava|tap|tsx");
  // Bun runs the programs of packages on Node.js, where there is one.
  const bool by_bun = UseOfToolchain(commands, "bunx?") == ToolchainUse::kYes;
  if (use == ToolchainUse::kNo && !by_bun) return {};

  // None is required: without a version manager, npm works on whichever Node.js there is.
  ToolchainNeeds needs("node", use);
  std::vector<Pin> pins = PinsInFile(tree, ".nvmrc");
  if (pins.empty()) pins = PinsInFile(tree, ".node-version");
  if (pins.empty()) pins = PinsOfVersionManagers(tree, {"node", "nodejs"});
  for (const Pin& pin : pins) needs.Prefer({NodeVersionNamed(pin.version), pin.origin});

  const PackageJson root(tree);
  const nlohmann::json& manifest = root.json();
  needs.Prefer({StringAtPointer(manifest, "/volta/node"), "volta.node"});
  needs.Prefer({DevEngineVersion(manifest), "devEngines"});
  const std::string engines = StringAtPointer(manifest, "/engines/node");
  if (const std::optional<Pin> least = LeastNodeForTools(tree, root)) {
    if (!engines.empty()) {
      needs.Prefer({NoOlderThan(least->version, engines), "engines.node with " + least->origin});
    }
    needs.Prefer({">=" + least->version, least->origin});
  }
  needs.Prefer({engines, "engines.node"});
  return needs.List();
}

}  // namespace fixrunner::orchestrator
