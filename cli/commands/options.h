#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/settings.h"

// What the user typed, before it is checked. docs/cli.md explains each field.

namespace fixrunner::cli {

// What `fix` and `eval` share.
struct RunOptions {
  std::optional<std::string> engine;
  std::optional<std::string> model;
  std::optional<std::string> agent;
  std::optional<std::string> install;
  std::optional<std::string> test;
  std::optional<std::string> build;
  std::optional<std::string> runner;
  std::optional<std::string> directory;
  std::optional<std::string> as_of;
  std::optional<std::string> image;
  std::vector<std::string> env;
  std::vector<std::string> toolchains;
  std::optional<int> max_attempts;
  std::optional<int> candidates;
  std::optional<int> timeout_seconds;
  std::optional<int> confirm;
  bool no_cache = false;
  bool fail_fast = false;

  bool operator==(const RunOptions&) const = default;
};

struct FixOptions : RunOptions {
  std::optional<std::string> source;
  std::optional<std::string> fixture;
  std::optional<std::string> ref;
  std::optional<std::string> patch;
  std::optional<std::string> instruction;
  std::optional<std::string> issue;
  std::optional<std::string> issue_file;
  std::optional<std::string> junit;
  std::optional<std::string> output;
  std::optional<std::string> markdown;
  std::optional<int> hunks;
  std::vector<std::string> only;
  std::vector<std::string> targets;
  std::vector<std::string> protect;
  std::vector<std::string> allow;
  bool tolerate_failing = false;
  bool apply = false;
  bool detach = false;
  bool json = false;
  bool verbose = false;
};

// What concerns an engine stays unset.
struct CheckOptions : FixOptions {
  std::optional<std::string> base;
  bool require_proof = false;
};

// `output` is the suite's folder.
struct MineOptions : CheckOptions {
  std::optional<std::string> since;
  std::optional<std::string> format;
  int tasks = 20;
  int jobs = 1;
  int min_lines = 1;
  int max_lines = 1000;
  bool unmarked = false;
  bool retry = false;
  bool dry_run = false;
};

struct EvalOptions : RunOptions {
  std::optional<std::string> suite;
  std::optional<std::string> resume;
  std::optional<std::string> name;
  std::optional<std::string> repos;
  std::optional<std::string> out;
  std::optional<int> samples;
  std::optional<int> jobs;
  std::vector<std::string> predictions;
  std::vector<std::string> only;
  bool no_images = false;
  bool detach = false;
  bool skip_unsupported = false;
  bool json = false;
};

struct EvalsOptions {
  int limit = 20;
  bool json = false;
};

struct CompareOptions {
  std::string a;
  std::string b;
  bool json = false;
};

struct InitOptions {
  std::optional<std::string> folder;
  std::optional<std::string> image;
  // Empty: the configured one.
  std::optional<std::string> model;
  bool force = false;
  bool print = false;
};

struct ServeOptions {};

struct McpOptions {};

struct HoldOptions {};

struct RunsOptions {
  int limit = 20;
  std::optional<std::string> status;
  bool json = false;
};

struct ShowOptions {
  std::string run_id;
  std::optional<int> candidate;
  bool logs = false;
  bool diff = false;
  bool transcript = false;
  bool trajectory = false;
  bool events = false;
  bool verbose = false;
  bool json = false;
};

struct ApplyOptions {
  std::string run_id;
  std::optional<std::string> folder;
};

struct CancelOptions {
  std::string run_id;
};

struct ChatOptions {
  std::vector<std::string> prompt;
  std::vector<std::string> files;
  std::optional<std::string> save_to;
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
  std::variant<FixOptions, CheckOptions, ServeOptions, RunsOptions, ShowOptions, ApplyOptions,
               CancelOptions, DoctorOptions, GcOptions, SettingsOptions, ChatOptions, EvalOptions,
               EvalsOptions, CompareOptions, InitOptions, HoldOptions, McpOptions, MineOptions>
      command;
};

}  // namespace fixrunner::cli
