#include "api/rules/image_name.h"

#include <gmock/gmock.h>

namespace fixrunner {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string InFull(const std::string& text) {
  const absl::StatusOr<ImageName> name = ParseImageName(text);
  if (!name.ok()) return "refused";
  return name->path.empty() ? name->registry + " " + name->repository + name->version : name->path;
}

TEST(ImageNameTest, FillsInDockersDefaults) {
  const std::string digest = "@sha256:" + std::string(64, 'a');
  EXPECT_EQ(InFull("python"), "docker.io library/python:latest");
  EXPECT_EQ(InFull("docker://index.docker.io/team/app.x86_64:V1"), "docker.io team/app.x86_64:V1");
  EXPECT_EQ(InFull("localhost/app"), "localhost app:latest");
  EXPECT_EQ(InFull("[::1]:5000/a/b:1" + digest), "[::1]:5000 a/b" + digest);
}

TEST(ImageNameTest, KnowsPathsByTheirStart) {
  EXPECT_EQ(InFull("./My Image.tar"), "./My Image.tar");
  EXPECT_EQ(InFull("oci:layout:tag"), "layout:tag");
  EXPECT_EQ(InFull("docker-archive:/a.tar"), "/a.tar");
  EXPECT_EQ(LocateImage("oci:./layout:tag", "/base"), "/base/layout:tag");
  EXPECT_EQ(LocateImage("python:3.12", "/base"), "python:3.12");
}

TEST(ImageNameTest, RefusesWhatIsNeither) {
  for (const char* text : {"Python", "-flag", "a b", "a:", "a/../b", "a//b", "a@sha256:12",
                           "oci:", "https://example.test/a", "docker-daemon:a:1", "a\nb"}) {
    EXPECT_EQ(InFull(text), "refused") << text;
  }
  EXPECT_THAT(ParseImageName("me:secret@example.test/a").status().ToString(),
              Not(HasSubstr("secret")));
}

TEST(ImageNameTest, IsListedByWholeParts) {
  const std::vector<std::string> listed = {"docker.io/library", "Example.test:5000"};
  for (const char* text : {"python", "example.test:5000/any/thing"}) {
    EXPECT_TRUE(ParseImageName(text)->IsListed(listed)) << text;
  }
  for (const char* text : {"library2/python", "example.test/a", "example.test:50001/a", "/a"}) {
    EXPECT_FALSE(ParseImageName(text)->IsListed(listed)) << text;
  }
}

}  // namespace
}  // namespace fixrunner
