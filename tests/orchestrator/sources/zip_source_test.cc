#include "orchestrator/sources/zip_source.h"

#include <sys/stat.h>
#include <zip.h>

#include "absl/strings/str_replace.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using enum absl::StatusCode;

struct Member {
  std::string name;
  std::string content;
  zip_uint32_t mode = S_IFREG | 0644;
  const char* password = nullptr;
};

class ZipSourceTest : public ::testing::Test {
 protected:
  std::string Zip(const std::vector<Member>& members, zip_int32_t method = ZIP_CM_DEFLATE) {
    const std::filesystem::path path = folder_.path() / "made.zip";
    zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, content, mode, password] : members) {
      const zip_int64_t index = zip_file_add(
          zip, name.c_str(), zip_source_buffer(zip, content.data(), content.size(), 0), 0);
      zip_set_file_compression(zip, index, method, 0);
      zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX, mode << 16);
      if (password != nullptr) zip_file_set_encryption(zip, index, ZIP_EM_AES_256, password);
    }
    EXPECT_EQ(zip_close(zip), 0);
    return ReadFile(path).value();
  }

  absl::StatusOr<Tree> Read(const std::string& bytes) {
    folder_.Write("sent.zip", bytes);
    return ReadZip(folder_.path() / "sent.zip", limits_, folder_.path());
  }

  Scratch folder_;
  SourceLimits limits_{.from_settings = true};
};

TEST_F(ZipSourceTest, KeepsExecuteBitsAndTheSymlinksThatStayInside) {
  EXPECT_EQ(Read(Zip({{"app/run", "x", S_IFREG | 0755},
                      {"app/in", "run", S_IFLNK | 0777},
                      {"app/out", "../app/run", S_IFLNK | 0777}}))
                .value(),
            Tree({{"in", Symlink("run")}, {"run", Executable("x")}}));
}

TEST_F(ZipSourceTest, UnwrapsAFolderAsMacOsZipsIt) {
  EXPECT_EQ(Read(Zip({{"my app/", ""},
                      {"my app/package.json", "{}"},
                      {"my app/src/a.js", "a"},
                      {"my app/.env", "KEY=1"},
                      {".DS_Store", ""},
                      {"__MACOSX/my app/._package.json", ""}}))
                .value(),
            TreeOf({{"package.json", "{}"}, {"src/a.js", "a"}}));
}

TEST_F(ZipSourceTest, HoldsWhatMayBeUntrackedOnlyAmongTheTestsOrIfGitMadeIt) {
  std::string zip = Zip({{".env", ""}, {"node_modules/a", ""}, {"test/node_modules/b", ""}});
  EXPECT_EQ(Read(zip).value(), TreeOf({{"test/node_modules/b", ""}}));
  // The comment's length comes last.
  zip[zip.size() - 2] = 40;
  EXPECT_EQ(Read(zip + std::string(40, 'a')).value().size(), 3);
}

TEST_F(ZipSourceTest, ReadsBackslashesAndDotsAndUnwrapsOnlyWholeNames) {
  EXPECT_EQ(
      Read(Zip({{"./", ""}, {"src\\", ""}, {"src\\a.js", "a"}, {"./src2/b.js", "b"}})).value(),
      TreeOf({{"src/a.js", "a"}, {"src2/b.js", "b"}}));
}

TEST_F(ZipSourceTest, OneEscapingNameRefusesTheWholeZip) {
  for (const char* name :
       {"../x", "a/../../x", "..\\x", "/x", "\\x", "C:\\x", "node_modules/../x"}) {
    EXPECT_THAT(Read(Zip({{"fine", ""}, {name, ""}})), FailsWith(kInvalidArgument, "unsafe"))
        << name;
  }
  EXPECT_THAT(Read(Zip({{"link", "/tmp", S_IFLNK}, {"link/x", ""}})),
              FailsWith(kInvalidArgument, "both a symlink and a folder"));
}

TEST_F(ZipSourceTest, RefusesANulInANameButNotInAZipInsideIt) {
  const std::string bad =
      absl::StrReplaceAll(Zip({{"a#b", ""}}), {{"a#b", std::string("a\0b", 3)}});
  EXPECT_THAT(Read(bad), FailsWith(kInvalidArgument, "NUL"));
  EXPECT_OK(Read(Zip({{"test data.zip", bad}}, ZIP_CM_STORE)));
}

TEST_F(ZipSourceTest, RefusesWhatIsCorrupt) {
  const std::string zip = Zip({{"a", "some content"}}, ZIP_CM_STORE);
  for (const std::string& bytes :
       {std::string(), std::string("no zip"), zip.substr(0, zip.size() - 9),
        absl::StrReplaceAll(zip, {{"some", "same"}})}) {
    EXPECT_THAT(Read(bytes), FailsWith(kInvalidArgument, "corrupt"));
  }
}

TEST_F(ZipSourceTest, RefusesAnEntryThatIsLargerThanItClaims) {
  const std::string zip = Zip({{"a", std::string(0x123456, 'x')}});
  EXPECT_THAT(Read(absl::StrReplaceAll(zip, {{"\x56\x34\x12", std::string("\1\0\0", 3)}})),
              FailsWith(kInvalidArgument, "corrupt"));
}

TEST_F(ZipSourceTest, SaysThatItIsEncrypted) {
  EXPECT_THAT(Read(Zip({{.name = "a", .content = "x", .password = "secret"}})),
              FailsWith(kInvalidArgument, "encrypted"));
}

TEST_F(ZipSourceTest, HoldsToEachLimitExactly) {
  const std::string zip = Zip({{"d/", ""}, {"d/a", "12345"}, {"node_modules/x", "ignored"}});
  const SourceLimits fitting = {2, 5, std::ssize(zip) + 1, true};
  limits_ = fitting;
  EXPECT_OK(Read(zip));
  for (const auto& [limit, setting] : {std::pair{&limits_.entries, "MAX_UPLOAD_ENTRIES"},
                                       {&limits_.unpacked_bytes, "MAX_UNPACKED_BYTES"},
                                       {&limits_.archive_bytes, "MAX_UPLOAD_BYTES"}}) {
    limits_ = fitting;
    --*limit;
    EXPECT_THAT(Read(zip), FailsWith(kOutOfRange, setting));
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
