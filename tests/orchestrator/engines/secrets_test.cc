#include "orchestrator/engines/secrets.h"

#include <gtest/gtest.h>

namespace fixrunner::orchestrator {
namespace {

TEST(SecretsTest, MasksAStreamThatIsCutAnywhere) {
  Secrets secrets;
  secrets.Add("KEY", "sk-sk-12345");
  secrets.Add("FLAG", "true");
  const std::string text = "sk-sk-sk-12345 is true, sk-sk-12345sk-sk-12345 sk-sk-123";

  for (size_t size = 1; size <= text.size(); ++size) {
    std::string pending;
    std::string masked;
    for (size_t at = 0; at < text.size(); at += size) {
      masked += secrets.TakeMasked(pending += text.substr(at, size));
    }
    EXPECT_EQ(masked + pending, "sk-[KEY] is true, [KEY][KEY] sk-sk-123") << size;
  }
}

TEST(SecretsTest, FindsOnlyOneThatAFileDidNotHave) {
  Secrets secrets;
  secrets.Add("URL", "http://localhost");

  EXPECT_EQ(secrets.FindAdded("a", "a http://localhost"), "[URL]");
  EXPECT_EQ(secrets.FindAdded("a http://localhost", "b http://localhost"), "");
}

}  // namespace
}  // namespace fixrunner::orchestrator
