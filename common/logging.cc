#include "common/logging.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace fixrunner {
namespace {

thread_local std::string current_run;

std::string Text(spdlog::string_view_t view) { return {view.data(), view.size()}; }

class Formatter final : public spdlog::formatter {
 public:
  explicit Formatter(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time), absl::UTCTimeZone());
    const std::string level = Text(spdlog::level::to_string_view(entry.level));
    std::string line;
    if (as_json_) {
      nlohmann::ordered_json fields = {{"time", time},
                                       {"level", level},
                                       {"service", Text(entry.logger_name)},
                                       {"message", Text(entry.payload)}};
      if (!current_run.empty()) fields["runId"] = current_run;
      line = fields.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
    } else {
      line =
          absl::StrCat(time, " ", Text(entry.logger_name), " ", level, ": ",
                       current_run.empty() ? "" : "run " + current_run + ": ", Text(entry.payload));
    }
    line += '\n';
    out.append(line.data(), line.data() + line.size());
  }

  std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<Formatter>(as_json_);
  }

 private:
  const bool as_json_;
};

}  // namespace

void SetUpLogging(absl::string_view service, const std::string& level, bool as_json) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt(std::string(service)));
  spdlog::set_formatter(std::make_unique<Formatter>(as_json));
  spdlog::set_level(spdlog::level::from_str(level));
}

RunLogScope::RunLogScope(std::string run_id)
    : outer_(std::exchange(current_run, std::move(run_id))) {}

RunLogScope::~RunLogScope() { current_run = std::move(outer_); }

}  // namespace fixrunner
