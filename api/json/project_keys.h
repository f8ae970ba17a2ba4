#pragma once

#include "absl/strings/ascii.h"
#include "api/json/reading.h"
#include "api/rules/command_line.h"
#include "api/rules/run_request.h"

// The keys of fixrunner.toml, and a few more, as a suite's row and the REST API take them.

namespace fixrunner::json {

// A command line or an argv. An empty one, or false, skips the step.
inline v1::Argv ReadCommandLine(const Value& value) {
  v1::Argv argv;
  if (value.IsText()) {
    const auto words = SplitCommand("", value.Text(), R"(["sh", "-c", "..."])");
    value.Require(words.ok(), absl::StripLeadingAsciiWhitespace(words.status().message()));
    if (words.ok()) argv.mutable_words()->Assign(words->begin(), words->end());
  } else if (!value.IsFalse()) {
    *argv.mutable_words() = value.Texts();
  }
  return argv;
}

inline void ReadTimeouts(const Value& value, v1::Timeouts& timeouts) {
  if (const Value install = value["install"]) timeouts.set_install(install.Integer());
  if (const Value test = value["test"]) timeouts.set_test(test.Integer());
  if (const Value build = value["build"]) timeouts.set_build(build.Integer());
}

// `Request` is a RunRequest or an EvalTask.
template <typename Request>
struct Key {
  const char* name;
  void (*read)(const Value&, Request&);
};

template <typename R>
inline constexpr Key<R> kEnvironmentKeys[] = {
    {"directory", [](const Value& v, R& r) { r.set_directory(v.Text()); }},
    {"env", [](const Value& v, R& r) { *r.mutable_env() = v.TextsByName(); }},
    {"toolchains", [](const Value& v, R& r) { *r.mutable_toolchains() = v.TextsByName(); }},
    {"asOf", [](const Value& v, R& r) { r.set_as_of(v.Text()); }},
    {"only", [](const Value& v, R& r) { *r.mutable_only() = v.Texts(); }},
};

// Read these before `commands`, which wins over them.
template <typename R>
inline constexpr Key<R> kStepKeys[] = {
    {"install",
     [](const Value& v, R& r) { *r.mutable_commands()->mutable_install() = ReadCommandLine(v); }},
    {"test",
     [](const Value& v, R& r) { *r.mutable_commands()->mutable_test() = ReadCommandLine(v); }},
    {"build",
     [](const Value& v, R& r) { *r.mutable_commands()->mutable_build() = ReadCommandLine(v); }},
    {"timeout", [](const Value& v, R& r) { *r.mutable_timeouts() = TimeoutsOf(v.Integer()); }},
    {"timeouts", [](const Value& v, R& r) { ReadTimeouts(v, *r.mutable_timeouts()); }},
    {"image", [](const Value& v, R& r) { r.set_image(v.Text()); }},
};

template <typename Request, size_t kCount>
void ReadKeys(const Value& row, const Key<Request> (&keys)[kCount], Request& request) {
  for (const Key<Request>& key : keys) {
    if (const Value value = row[key.name]) key.read(value, request);
  }
}

}  // namespace fixrunner::json
