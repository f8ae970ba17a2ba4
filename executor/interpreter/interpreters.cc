#include "executor/interpreter/interpreters.h"

#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "api/chat/program.h"
#include "common/http/url.h"
#include "common/lenient_json.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/interpreter/requests.h"

namespace fixrunner::executor {
namespace {

using nlohmann::json;

// The request as both interpreters take it.
std::string InputJson(const v1::Program::Input& input) {
  std::string uri = absl::StrCat(absl::StartsWith(input.path(), "/") ? "" : "/", input.path());
  for (const auto& [name, value] : KeyValues(input.query().begin(), input.query().end())) {
    absl::StrAppend(&uri, absl::StrContains(uri, '?') ? "&" : "?", PercentEncoded(name), "=",
                    PercentEncoded(value));
  }
  KeyValues headers;
  for (const auto& [name, value] : input.headers()) headers[absl::AsciiStrToLower(name)] = value;
  return lenient::Print(
      {{"method", input.method().empty() ? "GET" : absl::AsciiStrToUpper(input.method())},
       {"uri", uri},
       {"headers", headers},
       {"body", input.body()}});
}

absl::StatusOr<v1::InterpreterOffer::Runtime> ParseContents(const std::string& text) {
  v1::InterpreterOffer::Runtime runtime;
  try {
    const json contents = json::parse(text);
    runtime.set_version(contents.at("version").get<std::string>());
    for (const json& library : contents.at("libraries"))
      runtime.add_libraries(library.get<std::string>());
  } catch (const json::exception& error) {
    return FailedPrecondition("an interpreter's contents.json is damaged: ", error.what());
  }
  return runtime;
}

}  // namespace

Interpreters::Interpreters(const Settings& settings, Backend& backend,
                           const std::filesystem::path& folder, Fetcher fetcher)
    : options_{.folder = folder,
               .memory_mb = settings.Number(Setting::kInterpreterMemoryMb),
               .timeout = absl::Milliseconds(settings.Number(Setting::kInterpreterTimeoutMs))},
      has_store_(settings.Flag(Setting::kInterpreterKv)),
      fetcher_(std::move(fetcher)),
      bundler_(backend, folder),
      wheels_(backend, folder, settings.Text(Setting::kInterpreterRequirements)),
      python_(backend, options_, v1::LANGUAGE_PYTHON,
              settings.Number(Setting::kInterpreterWorkers)),
      javascript_(backend, options_, v1::LANGUAGE_JAVASCRIPT,
                  settings.Number(Setting::kInterpreterWorkers)) {}

absl::StatusOr<std::unique_ptr<Interpreters>> Interpreters::Create(
    const Settings& settings, Backend& backend, const std::filesystem::path& folder,
    Network network) {
  ASSIGN_OR_RETURN(
      Fetcher fetcher,
      Fetcher::Create(settings.List(Setting::kInterpreterAllowedHosts), std::move(network)));
  return std::unique_ptr<Interpreters>(
      new Interpreters(settings, backend, folder, std::move(fetcher)));
}

absl::Status Interpreters::CheckInstalled() const {
  if (access((options_.folder / "worker.mjs").c_str(), R_OK) == 0) return absl::OkStatus();
  return FailedPrecondition("the interpreters are missing from ", options_.folder.native());
}

absl::StatusOr<v1::InterpreterOffer> Interpreters::Describe(
    const v1::DescribeInterpretersRequest& request, const std::function<bool()>& cancelled) {
  RETURN_IF_ERROR(CheckInstalled());
  ASSIGN_OR_RETURN(const PythonInstallation* const python, wheels_.Install(cancelled));
  ASSIGN_OR_RETURN(const std::string javascript,
                   ReadFile(options_.folder / "javascript/contents.json"));
  v1::InterpreterOffer offer;
  ASSIGN_OR_RETURN(*offer.mutable_python(), ParseContents(python->contents));
  ASSIGN_OR_RETURN(*offer.mutable_javascript(), ParseContents(javascript));
  for (const std::string& host : fetcher_.AllowedHosts()) offer.add_allowed_hosts(host);
  offer.set_has_store(has_store_);
  offer.set_timeout_ms(absl::ToInt64Milliseconds(options_.timeout));
  offer.set_memory_mb(options_.memory_mb);
  if (request.warm_up()) {
    python_.WarmUp(python->snapshot);
    javascript_.WarmUp(nullptr);
  }
  return offer;
}

absl::StatusOr<v1::RunProgramResponse> Interpreters::Run(const v1::RunProgramRequest& request,
                                                         const std::function<bool()>& cancelled) {
  RETURN_IF_ERROR(CheckProgram(request.program()));
  RETURN_IF_ERROR(CheckProgramFiles(request.files()));
  const absl::Time start = absl::Now();
  v1::RunProgramResponse response;
  *response.mutable_store() = request.store();
  const absl::Status status = Execute(request, cancelled, response);
  if (absl::IsCancelled(status)) return status;
  v1::ProgramResult& result = *response.mutable_result();
  if (!status.ok()) result.set_error("sandbox error: " + ToValidUtf8(status.message()));
  result.set_exec_ms(std::round(absl::ToDoubleMilliseconds(absl::Now() - start) * 100) / 100);
  return response;
}

absl::Status Interpreters::Execute(const v1::RunProgramRequest& request,
                                   const std::function<bool()>& cancelled,
                                   v1::RunProgramResponse& response) {
  RETURN_IF_ERROR(CheckInstalled());
  const v1::Program& program = request.program();
  ASSIGN_OR_RETURN(std::string bundle, bundler_.Bundle(program, cancelled));
  json names = json::array();
  for (const v1::ProgramFile& file : request.files()) names.push_back(file.name());
  const WorkerJob job = {
      lenient::Print({{"code", program.code()},
                      {"input", program.has_input() ? InputJson(program.input()) : ""},
                      {"bundle", std::move(bundle)},
                      {"files", std::move(names)}}),
      request.files()};
  const auto answer = [&](const std::string& question, absl::Time deadline) {
    return AnswerRequest(question, fetcher_, has_store_ ? response.mutable_store() : nullptr,
                         deadline);
  };
  if (program.language() == v1::LANGUAGE_JAVASCRIPT) {
    return javascript_.Run(nullptr, job, {answer, cancelled}, *response.mutable_result());
  }
  ASSIGN_OR_RETURN(const PythonInstallation* const python, wheels_.Install(cancelled));
  return python_.Run(python->snapshot, job, {answer, cancelled}, *response.mutable_result());
}

}  // namespace fixrunner::executor
