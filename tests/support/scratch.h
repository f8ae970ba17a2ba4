#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/subprocess.h"
#include "tests/support/status_matchers.h"

namespace fixrunner {

// A temporary folder to put files in and run git in.
class Scratch {
 public:
  const std::filesystem::path& path() const { return folder_.path(); }

  void Write(const std::string& name, absl::string_view content, int mode = 0644) const {
    std::filesystem::create_directories((path() / name).parent_path());
    EXPECT_OK(WriteFile(path() / name, content, mode));
  }

  // Runs it with none of the machine's settings, expects it to succeed, and gives its output.
  std::string Git(std::vector<std::string> arguments, std::string input = "") const {
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=test", "-c",
                                         "user.email=test@localhost", "-c", "init.templateDir="});
    const absl::StatusOr<ToolResult> result =
        RunTool({.argv = arguments,
                 .environment = {{"GIT_CONFIG_NOSYSTEM", "1"}, {"PATH", std::getenv("PATH")}},
                 .directory = path(),
                 .input = std::move(input)});
    EXPECT_EQ(result.value().exit_code, 0) << result->err;
    return result->out;
  }

  // Commits all files, the ignored too, and gives the commit's id.
  std::string Commit(const std::string& message = "Change") const {
    if (!std::filesystem::exists(path() / ".git")) Git({"init", "-q", "-b", "main"});
    Git({"add", "--all", "--force"});
    Git({"commit", "-q", "--allow-empty", "-m", message});
    return Git({"rev-parse", "HEAD"}).substr(0, 40);
  }

 private:
  TempFolder folder_ = TempFolder::Create(::testing::TempDir()).value();
};

}  // namespace fixrunner
