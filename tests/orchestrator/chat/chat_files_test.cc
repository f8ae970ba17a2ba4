#include "orchestrator/chat/chat_files.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string_view>

namespace fixrunner::orchestrator {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

ProgramFiles OneFile(const std::string& name, const std::string& content) {
  ProgramFiles files;
  files.Add()->set_name(name);
  files[0].set_content(content);
  return files;
}

std::string InUtf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

std::string AsProgramsGetIt(const std::string& name, const std::string& content) {
  ProgramFiles files = OneFile(name, content);
  IntroduceFiles(files, History("openai", ""));
  return files[0].content();
}

TEST(ChatFilesTest, TextIsTheSameHoweverItWasSaved) {
  const std::string clean = "x,é\n€,😀\n";
  for (const std::string& saved : std::vector<std::string>{
           clean, "\xEF\xBB\xBFx,é\r\n€,😀\r\n", "x,é\r€,😀\r",
           InUtf16(u"\uFEFFx,é\r\n€,😀\r\n", false), InUtf16(u"\uFEFFx,é\n€,😀\n", true),
           InUtf16(u"x,é\n€,😀\n", false), InUtf16(u"x,é\n€,😀\n", true)}) {
    EXPECT_EQ(AsProgramsGetIt("A.CSV", saved), clean);
    EXPECT_EQ(AsProgramsGetIt("a.bin", saved), saved);
  }
  EXPECT_EQ(AsProgramsGetIt("a.csv", "x,\xE9\r\n\x80"), "x,é\n€");
}

TEST(ChatFilesTest, AFileIsPreviewedOnceAndAgainWhenItChanges) {
  History history("openai", "");
  ProgramFiles files = OneFile("a.csv", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  history.AddPrompt(IntroduceFiles(files, history));
  EXPECT_THAT(history.messages()[0].text,
              testing::AllOf(HasSubstr("\"a.csv\" (18 bytes) has 9 lines"), EndsWith("| 7\n| 8")));
  EXPECT_THAT(IntroduceFiles(files, history), EndsWith("(18 bytes), as before."));
  files[0].mutable_content()->front() = '0';
  EXPECT_THAT(IntroduceFiles(files, history), HasSubstr("| 0\n"));
}

TEST(ChatFilesTest, PreviewsAreShortAndOnlyOfText) {
  ProgramFiles files = OneFile("a.png", "\x89PNG");
  for (int i = 1; i < kMaxProgramFiles; ++i) {
    files.MergeFrom(OneFile(std::to_string(i), std::string(10'000, 'x')));
  }
  const std::string text = IntroduceFiles(files, History("openai", ""));
  EXPECT_THAT(text, HasSubstr("\"a.png\" (4 bytes) is not text."));
  EXPECT_LT(text.size(), 6000);
}

TEST(ChatFilesTest, WhatAProgramWroteIsNeverConverted) {
  const std::string for_excel = "\xEF\xBB\xBFx\r\n";
  ProgramFiles files = OneFile("a.csv", "old");
  History history("openai", "");
  history.AddResult({"id", KeepWrittenFiles(OneFile("a.csv", for_excel), files)});
  EXPECT_THAT(IntroduceFiles(files, history), EndsWith("which you wrote."));
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(files[0].content(), for_excel);
}

TEST(ChatFilesTest, TheModelHearsOfAFileThatDoesNotFit) {
  ProgramFiles files = OneFile("big", std::string(kMaxProgramFileBytes, 'x'));
  EXPECT_THAT(KeepWrittenFiles(OneFile("more", "x"), files), HasSubstr("no later program will"));
  EXPECT_EQ(files.size(), 1);
}

}  // namespace
}  // namespace fixrunner::orchestrator
