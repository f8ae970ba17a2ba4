#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "executor/backend/backend.h"
#include "fixrunner/v1/interpreter.pb.h"

namespace fixrunner::executor {

// What the code imports from its dependencies, such as `ms` or `date-fns/locale`.
std::set<std::string> ImportedSpecifiers(const v1::Program& program);

// Turns a program's npm dependencies into one script. It installs them with no scripts and runs
// esbuild, both as commands in a workspace, and never runs the packages. Safe to call from any
// thread.
class Bundler {
 public:
  // `folder` holds the interpreters.
  Bundler(Backend& backend, std::filesystem::path folder)
      : backend_(backend), folder_(std::move(folder)) {}

  // A script whose value is {default: {SPECIFIER: namespace}}, or empty if none is imported.
  // CANCELLED: `cancelled` said so. Other errors have npm's or esbuild's words.
  absl::StatusOr<std::string> Bundle(const v1::Program& program,
                                     const std::function<bool()>& cancelled);

 private:
  struct Entry {
    std::string key;
    std::string script;
    absl::Time expires;
  };

  absl::StatusOr<std::string> Build(const std::string& manifest, const std::string& entry,
                                    const std::function<bool()>& cancelled);
  // Empty on a miss.
  std::string Find(const std::string& key);
  void Keep(const std::string& key, const std::string& script);

  Backend& backend_;
  const std::filesystem::path folder_;

  // One install at a time, so that those who want the same wait for it.
  std::timed_mutex building_;
  std::mutex mutex_;
  // Guarded by mutex_. The last used comes first.
  std::list<Entry> cache_;
};

}  // namespace fixrunner::executor
