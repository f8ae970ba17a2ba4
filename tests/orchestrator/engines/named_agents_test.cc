#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "orchestrator/engines/agent_access.h"
#include "orchestrator/engines/agent_events.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {
namespace {

using testing::HasSubstr;

const AgentRecipe& AgentCalled(absl::string_view name) { return *RecipeOf(ArgvOf({name})); }

AgentAccess AccessWith(KeyValues environment) {
  return AgentAccess(
      Settings::Load({.environment = std::move(environment), .env_file = "/dev/null"}).value());
}

// The server, every key and the model, or else the refusal.
std::string Granted(absl::string_view agent, const std::string& model, KeyValues environment) {
  environment.emplace("MODEL", "usual");
  const AgentAccess access = AccessWith(std::move(environment));
  const absl::StatusOr<AgentGrant> grant = access.GrantFor(AgentCalled(agent), model);
  if (!grant.ok()) return std::string(grant.status().message());
  EXPECT_EQ(access.GrantFor(AgentCalled(agent), grant->model)->environment, grant->environment);
  std::string text = grant->server;
  for (const auto& [name, value] : grant->environment) {
    if (name.ends_with("_API_KEY") || name.ends_with("_BASE_URL")) text += " " + value;
  }
  return text + " " + grant->environment.at("FIXRUNNER_MODEL");
}

TEST(AgentAccessTest, GivesEachAgentOnlyItsOwnVendorsKey) {
  const KeyValues both = {{"ANTHROPIC_API_KEY", "a"}, {"OPENAI_API_KEY", "o"}};
  const std::string anthropic = "api.anthropic.com:443 a https://api.anthropic.com ";
  const std::string openai = "api.openai.com:443 o https://api.openai.com/v1 ";
  EXPECT_EQ(Granted("claude-code", "", both), anthropic + "usual");
  EXPECT_EQ(Granted("codex", "", both), openai);
  EXPECT_EQ(Granted("aider", "", both), anthropic + "usual");
  EXPECT_EQ(Granted("aider", "gpt-x", both), openai + "gpt-x");
  EXPECT_EQ(Granted("mini-swe-agent", "openai/o9", both), openai + "o9");
  EXPECT_EQ(Granted("aider", "", {{"OPENAI_API_KEY", "o"}}), openai + "usual");
}

TEST(AgentAccessTest, SendsAKeyOnlyToTheServerThatItWasGivenFor) {
  KeyValues local = {{"MODEL_PROVIDER", "openai"},
                     {"MODEL_BASE_URL", "http://localhost:81/v1/chat/completions"},
                     {"MODEL_API_KEY", "m"}};
  EXPECT_EQ(Granted("codex", "", local), "localhost:81 m http://localhost:81/v1 usual");
  EXPECT_EQ(Granted("aider", "anthropic/x", local),
            "localhost:81 m http://localhost:81/v1 anthropic/x");
  EXPECT_EQ(Granted("claude-code", "", local), "claude-code needs a key: set ANTHROPIC_API_KEY");
  local["OPENAI_API_BASE"] = "http://[::1]:82/v2";
  EXPECT_THAT(Granted("codex", "", local), HasSubstr("set OPENAI_API_KEY. For a server"));
  local["OPENAI_API_KEY"] = "o";
  EXPECT_EQ(Granted("codex", "", local), "[::1]:82 o http://[::1]:82/v2 usual");
  EXPECT_EQ(Granted("claude-code", "x",
                    {{"MODEL_BASE_URL", "http://127.0.0.1:83/v1"}, {"ANTHROPIC_API_KEY", "a"}}),
            "127.0.0.1:83 a http://127.0.0.1:83 x");
  local = {{"MODEL_PROVIDER", "openai"},
           {"MODEL_API_KEY", "m"},
           {"OPENAI_BASE_URL", "http://localhost:84/v1"}};
  EXPECT_THAT(Granted("codex", "", local), HasSubstr("set OPENAI_API_KEY. For a server"));
  EXPECT_EQ(Granted("codex", "x",
                    {{"AGENT_ENV", "OPENAI_API_KEY=o,OPENAI_API_BASE=http://localhost:85/v1"}}),
            "localhost:85 o http://localhost:85/v1 x");
}

TEST(AgentAccessTest, NamesWhatIsMissingOrWrong) {
  EXPECT_EQ(Granted("aider", "", {}), "aider needs a key: set ANTHROPIC_API_KEY or OPENAI_API_KEY");
  EXPECT_EQ(Granted("aider", "claude-x", {{"OPENAI_API_KEY", "o"}}),
            "aider needs a key: set ANTHROPIC_API_KEY");
  EXPECT_THAT(Granted("aider", "", {{"AGENT_ENV", "OPENAI_API_KEY=o"}}),
              HasSubstr("needs a model"));
  for (const char* url : {"localhost:81", "http://me:secret@localhost", "http://localhost/\""}) {
    EXPECT_EQ(Granted("codex", "", {{"OPENAI_API_KEY", "o"}, {"OPENAI_BASE_URL", url}}),
              "OPENAI_BASE_URL must be an http:// or https:// URL with no login or query");
  }
}

TEST(AgentAccessTest, PassesOnOnlyTheAgentsOwnPartOfAgentEnv) {
  const KeyValues environment =
      AccessWith({{"AGENT_ENV", "CLAUDE_CODE_X=1,AIDER_X=1,OPENAI_API_KEY=o,ANTHROPIC_API_KEY=a"}})
          .GrantFor(AgentCalled("claude-code"), "")
          ->environment;
  EXPECT_EQ(environment.at("ANTHROPIC_API_KEY"), "a");
  EXPECT_TRUE(environment.contains("CLAUDE_CODE_X"));
  EXPECT_FALSE(environment.contains("AIDER_X") || environment.contains("OPENAI_API_KEY"));
}

TEST(AgentEventsTest, ShowsTheSameTextAndUsageWhereverTheOutputIsSplit) {
  const std::string output =
      R"({"message": {"content": [{"text": "Look."}, {"input": {"command": "ls"}}, 7]}})"
      "\nno event\n[1]\n"
      R"({"message": {"content": [{"content": [{"text": "a\nb\n"}]}], "usage": {"output_tokens": 9}}})"
      "\n"
      R"({"usage": {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": "2"}})"
      "\n"
      R"({"usage": {"input_tokens": 1, "output_tokens": 3}, "total_cost_usd": 0.5})"
      "\nunended";
  for (size_t split = 0; split <= output.size(); ++split) {
    AgentEvents events(AgentCalled("claude-code"));
    std::string text = events.Read(output.substr(0, split));
    text += events.Read(output.substr(split));
    EXPECT_EQ(text + events.rest(), "Look.\nls\nno event\n[1]\na\nb\nunended");
    EXPECT_EQ(events.usage().ShortDebugString(),
              "input_tokens: 16 output_tokens: 3 cache_read_tokens: 5 cost_usd: 0.5");
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
