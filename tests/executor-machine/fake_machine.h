#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "common/files.h"
#include "executor/machine/host_files.h"
#include "executor/machine/machine.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::executor {

// An operator's HOME in a temporary folder. In all text, `@HOME@` stands for its path.
class FakeMachineTest : public ::testing::Test {
 protected:
  std::string InHome(const std::string& text) const {
    return absl::StrReplaceAll(text, {{"@HOME@", home_.native()}});
  }

  void Write(const std::string& path, const std::string& content = "", int mode = 0644) {
    std::filesystem::create_directories((home_ / path).parent_path());
    ASSERT_OK(WriteFile(home_ / path, InHome(content), mode));
  }
  void Program(const std::string& path, const std::string& script = "") {
    Write(path, "#!/bin/sh\n" + script, 0755);
  }
  void Link(const std::string& path, const std::string& target) {
    std::filesystem::create_directories((home_ / path).parent_path());
    std::filesystem::create_symlink(InHome(target), home_ / path);
  }
  void Set(const std::string& name, const std::string& value) { variables_[name] = InHome(value); }

  Machine Inspect() const { return {*Settings::Load({.environment = variables_}), variables_}; }
  CommandPlan Plan() const { return Inspect().Plan(site_); }

  // Whether the last mount over a path in HOME shows the machine's file.
  bool Shows(const std::string& path) const {
    bool shown = false;
    for (const Mount& mount : Plan().mounts) {
      if (IsWithin(home_ / path, mount.path)) shown = mount.source == mount.path;
    }
    return shown;
  }

  TempFolder folder_ = *TempFolder::Create(RealPath("/tmp"));
  std::filesystem::path home_ = folder_.path();
  KeyValues variables_ = {{"HOME", home_}, {"PATH", home_ / "bin"}};
  CommandSite site_{.argv = {"npm"}, .repo = "/w/repo", .home = "/w/home", .throwaway = "/w/cache"};
};

}  // namespace fixrunner::executor
