#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/settings.h"

// What the user typed, before it is checked. docs/cli.md explains each field.

namespace fixrunner {

struct FixOptions {
  std::optional<std::string> source;
  std::optional<std::string> fixture;
  std::optional<std::string> ref;
  std::optional<std::string> engine;
  std::optional<std::string> patch;
  std::optional<std::string> model;
  std::optional<std::string> agent;
  std::optional<std::string> instruction;
  std::optional<std::string> install;
  std::optional<std::string> test;
  std::optional<std::string> build;
  std::optional<std::string> junit;
  std::optional<std::string> runner;
  std::optional<std::string> output;
  std::optional<int> max_attempts;
  std::optional<int> timeout_seconds;
  std::optional<int> confirm;
  std::vector<std::string> targets;
  std::vector<std::string> protect;
  std::vector<std::string> allow;
  bool no_cache = false;
  bool apply = false;
  bool json = false;
  bool verbose = false;
};

struct ServeOptions {};

struct RunsOptions {
  int limit = 20;
  std::optional<std::string> status;
  bool json = false;
};

struct ShowOptions {
  std::string run_id;
  bool logs = false;
  bool diff = false;
  bool transcript = false;
  bool trajectory = false;
  bool json = false;
};

struct CancelOptions {
  std::string run_id;
};

struct ChatOptions {
  std::vector<std::string> prompt;
  bool json = false;
};

struct DoctorOptions {};

struct GcOptions {
  std::string older_than = "30d";
};

struct SettingsOptions {
  bool example = false;
  bool markdown = false;
};

// What every command takes.
struct GlobalOptions {
  KeyValues setting_flags;
  std::optional<std::string> env_file;
  std::optional<std::string> server;
};

struct Invocation {
  GlobalOptions global;
  std::variant<FixOptions, ServeOptions, RunsOptions, ShowOptions, CancelOptions, DoctorOptions,
               GcOptions, SettingsOptions, ChatOptions>
      command;
};

}  // namespace fixrunner
