#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/settings_table.h"

namespace fixrunner {

using KeyValues = std::map<std::string, std::string>;

// This process's environment.
KeyValues CurrentEnvironment();

struct SettingSources {
  enum class DefaultFile { kInWorkingDirectory, kInDataFolder };

  // By key, not by flag name. Flags beat the environment, which beats the file.
  KeyValues flags;
  KeyValues environment;
  // Must exist. Empty: the `.env` that `default_file` points to, if there is one.
  std::filesystem::path env_file;
  DefaultFile default_file = DefaultFile::kInWorkingDirectory;
};

// Every setting, checked and with defaults filled in. Immutable.
class Settings {
 public:
  // INVALID_ARGUMENT names the key, where its value came from, and the rule that it breaks.
  // A blank value counts as unset. A relative path is taken from the folder of the file that has
  // it, or else from the working directory.
  static absl::StatusOr<Settings> Load(const SettingSources& sources);

  // The value in canonical form: paths are absolute, and flags are `true` or `false`.
  const std::string& Text(Setting setting) const;
  int64_t Number(Setting setting) const;
  // Of a kAmount or kLenientNumber. Nothing if it is unset.
  std::optional<double> Amount(Setting setting) const;
  KeyValues Variables(Setting setting) const;
  bool Flag(Setting setting) const;
  std::vector<std::string> List(Setting setting) const;
  std::filesystem::path Path(Setting setting) const { return Text(setting); }
  // Whether the user gave it a value.
  bool IsExplicit(Setting setting) const;

  // The values that `readers` read, secrets included: a child that has them as its environment
  // loads the same settings.
  KeyValues ForChild(unsigned readers) const;
  // Those of `readers` that shape runs. A secret is given as its digest.
  KeyValues ShapingRuns(unsigned readers) const;

  // The gRPC address of the orchestrator's owner socket.
  std::string OwnerSocket() const;

 private:
  struct Value {
    std::string text;
    bool is_explicit = false;
  };
  std::vector<Value> values_;  // Indexed by Setting.
};

}  // namespace fixrunner
