#include "executor/machine/environments.h"

namespace fixrunner::executor {

KeyValues CleanEnvironment() {
  return {{"CI", "1"},
          {"LANG", "C.UTF-8"},
          {"TERM", "dumb"},
          {"NO_COLOR", "1"},
          {"GIT_TERMINAL_PROMPT", "0"},
          {"npm_config_update_notifier", "false"},
          {"npm_config_audit", "false"},
          {"npm_config_fund", "false"},
          {"COREPACK_ENABLE_DOWNLOAD_PROMPT", "0"},
          {"COREPACK_ENABLE_AUTO_PIN", "0"},
          {"PIP_BREAK_SYSTEM_PACKAGES", "1"},
          {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
          {"PIP_ROOT_USER_ACTION", "ignore"},
          {"PIP_NO_INPUT", "1"}};
}

KeyValues OfflineEnvironment() {
  return {{"npm_config_fetch_retries", "0"},
          {"COREPACK_ENABLE_NETWORK", "0"},
          {"PIP_RETRIES", "0"},
          {"GOPROXY", "off"},
          {"CARGO_NET_OFFLINE", "true"}};
}

}  // namespace fixrunner::executor
