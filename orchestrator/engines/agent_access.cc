#include "orchestrator/engines/agent_access.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/http/url.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

bool BeginsWithAny(const std::string& text, const std::vector<std::string>& prefixes) {
  return std::ranges::any_of(prefixes, [&](const auto& one) { return text.starts_with(one); });
}

// MODEL_BASE_URL may have more or less of the path than the vendors' SDKs take.
std::string AsSdksTakeIt(std::string url, const AgentApi& api) {
  RE2::Replace(&url, "(/messages|/chat/completions|/responses)?/*$", "");
  if (!api.vendor_url.ends_with("/v1")) return std::string(absl::StripSuffix(url, "/v1"));
  return RE2::PartialMatch(url, R"([^/]/v\d+[a-z\d]*(/|$))") ? url : url + "/v1";
}

// A script may put it between quotes.
std::optional<Url> ParseBaseUrl(const std::string& text) {
  return text.find_first_of("@?#\"\\ \t\n") == text.npos ? Url::Parse(text) : std::nullopt;
}

}  // namespace

AgentAccess::AgentAccess(const Settings& settings)
    : agent_env_(settings.Variables(Setting::kAgentEnv)),
      settings_(settings.ForChild(kOrchestrator)) {}

std::string AgentAccess::Variable(const std::string& name) const {
  if (agent_env_.contains(name)) return agent_env_.at(name);
  // Aider's name for it.
  if (name == "OPENAI_BASE_URL" && agent_env_.contains("OPENAI_API_BASE")) {
    return agent_env_.at("OPENAI_API_BASE");
  }
  return settings_.contains(name) ? settings_.at(name) : "";
}

AgentAccess::Server AgentAccess::ServerOf(const AgentApi& api) const {
  Server own{Variable(api.url_variable), Variable(api.key_variable)};
  if (Variable("MODEL_PROVIDER") == api.name) {
    const std::string url = Variable("MODEL_BASE_URL");
    const Server models{url.empty() ? "" : AsSdksTakeIt(url, api), Variable("MODEL_API_KEY")};
    if (own.url.empty() && !models.url.empty() && !models.key.empty()) return models;
    if (own.url.empty()) own.url = models.url;
    const bool is_same = own.url.empty() || AsSdksTakeIt(own.url, api) ==
                                                (models.url.empty() ? api.vendor_url : models.url);
    if (own.key.empty() && is_same) own.key = models.key;
  }
  if (own.url.empty()) own.url = api.vendor_url;
  return own;
}

const AgentApi& AgentAccess::ApiFor(const AgentRecipe& agent, const std::string& model) const {
  const auto is_keyed = [&](const AgentApi& api) { return !ServerOf(api).key.empty(); };
  auto usual = std::ranges::find(agent.apis, Variable("MODEL_PROVIDER"), &AgentApi::name);
  if (usual == agent.apis.end()) usual = agent.apis.begin();
  if (!is_keyed(*usual) && std::ranges::any_of(agent.apis, is_keyed)) {
    usual = std::ranges::find_if(agent.apis, is_keyed);
  }
  const auto hinted = std::ranges::find_if(agent.apis, [&](const AgentApi& api) {
    return model.starts_with(api.name + "/") || BeginsWithAny(model, api.model_prefixes);
  });
  if (hinted == agent.apis.end() || model == Variable("MODEL")) return *usual;
  // A gateway serves any vendor's models.
  return !is_keyed(*hinted) && ServerOf(*usual).url != usual->vendor_url ? *usual : *hinted;
}

absl::StatusOr<AgentGrant> AgentAccess::GrantFor(const AgentRecipe& agent,
                                                 const std::string& model) const {
  const AgentApi& api = ApiFor(agent, model);
  const Server server = ServerOf(api);
  if (server.key.empty()) {
    std::vector<std::string> variables = {api.key_variable};
    for (const AgentApi& other : agent.apis) {
      if (&other != &api && model.empty()) variables.push_back(other.key_variable);
    }
    return FailedPrecondition(
        agent.name, " needs a key: set ", absl::StrJoin(variables, " or "),
        server.url == api.vendor_url ? "" : ". For a server that checks none, any value will do");
  }
  const std::optional<Url> url = ParseBaseUrl(server.url);
  if (!url) {
    return FailedPrecondition(api.url_variable,
                              " must be an http:// or https:// URL with no login or query");
  }
  const bool is_provider = Variable("MODEL_PROVIDER") == api.name;
  AgentGrant grant{.model = model.empty() && is_provider ? Variable("MODEL") : model,
                   .server = url->server.ToString(),
                   .environment = agent.environment};
  if (grant.model.empty() && agent.apis.size() > 1) {
    return FailedPrecondition(agent.name,
                              " needs a model: name one, or set MODEL_PROVIDER=", api.name);
  }
  for (const auto& [name, value] : agent_env_) {
    if (BeginsWithAny(name, agent.tuned_by)) grant.environment[name] = value;
  }
  grant.environment[api.key_variable] = server.key;
  grant.environment[api.url_variable] = server.url;
  grant.environment["FIXRUNNER_API"] = api.name;
  const bool may_name_api = agent.apis.size() > 1 && grant.model != Variable("MODEL");
  grant.environment["FIXRUNNER_MODEL"] =
      std::string(absl::StripPrefix(grant.model, may_name_api ? api.name + "/" : ""));
  const std::string flavour = Variable("MODEL_OPENAI_API");
  const bool by_responses = flavour == "auto" ? server.url == api.vendor_url : flavour != "chat";
  grant.environment["FIXRUNNER_RESPONSES"] = api.name == "openai" && by_responses ? "1" : "";
  return grant;
}

void AgentAccess::AddKeysTo(Secrets& secrets) const {
  for (const Setting setting : {Setting::kAnthropicApiKey, Setting::kOpenAiApiKey}) {
    const std::string name(InfoOf(setting).key);
    secrets.Add(name, Variable(name));
  }
}

}  // namespace fixrunner::orchestrator
