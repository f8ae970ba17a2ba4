#include "web-gateway/file_form.h"

#include <iterator>
#include <random>

#include "tests/support/status_matchers.h"
#include "tests/web-gateway/test_request.h"

namespace fixrunner::gateway {
namespace {

using absl::StatusCode;

constexpr char kClose[] = "--edge--";

std::string Part(const std::string& parameters, const std::string& content) {
  return "--edge\r\nContent-Disposition: form-data; " + parameters + "\r\n\r\n" + content + "\r\n";
}

std::string FilePart(const std::string& content) {
  return Part(R"(name="file"; filename="a.zip")", content);
}

absl::StatusOr<std::string> ReadContent(const std::string& body) {
  TestRequest request("/", {{"Content-Type", "multipart/form-data; boundary=edge"}}, body);
  std::string content;
  const FileReceiver receiver{[](const FormFile&) { return absl::OkStatus(); },
                              [&](absl::string_view bytes) {
                                content += std::string(bytes);
                                return absl::OkStatus();
                              }};
  RETURN_IF_ERROR(ReadFileForm(request.get(), "file", receiver));
  return content;
}

TEST(FileFormTest, PassesOverOtherFields) {
  ASSERT_OK_AND_ASSIGN(
      const std::string content,
      ReadContent(Part("name=a", "1") + FilePart("zip") + Part("name=b", "2") + kClose));
  EXPECT_EQ(content, "zip");
}

TEST(FileFormTest, KeepsBytesThatResembleABoundary) {
  const std::string pieces[] = {"\r", "\n", "\r\n", "-", "--", "ed", "\xff", {'\0'}};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes;
    for (size_t n = random() % 12; n > 0; --n) bytes += pieces[random() % std::size(pieces)];
    ASSERT_OK_AND_ASSIGN(const std::string content, ReadContent(FilePart(bytes) + kClose));
    ASSERT_EQ(content, bytes);
  }
}

TEST(FileFormTest, FindsABoundaryThatStraddlesTwoReads) {
  constexpr size_t kReadBytes = 256 << 10;
  for (size_t size = kReadBytes - 100; size < kReadBytes; ++size) {
    ASSERT_OK_AND_ASSIGN(const std::string content,
                         ReadContent(FilePart(std::string(size, 'x')) + kClose));
    ASSERT_EQ(content.size(), size);
  }
}

TEST(FileFormTest, RefusesABodyCutShortAnywhere) {
  const std::string body = FilePart("zip\xff\r\nmore") + kClose;
  for (size_t length = 0; length < body.size(); ++length) {
    EXPECT_FALSE(ReadContent(body.substr(0, length)).ok()) << length;
  }
}

TEST(FileFormTest, RefusesASecondFile) {
  EXPECT_THAT(ReadContent(FilePart("a") + FilePart("b") + kClose),
              FailsWith(StatusCode::kInvalidArgument, "one file"));
}

TEST(FileFormTest, AFormWithNoChosenFileHasNone) {
  for (const std::string& parts : {std::string(), Part(R"(name="file"; filename="")", "")}) {
    EXPECT_THAT(ReadContent(parts + kClose + "\r\n"), FailsWith(StatusCode::kNotFound, "missing"));
  }
}

}  // namespace
}  // namespace fixrunner::gateway
