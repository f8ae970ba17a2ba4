#include "executor/interpreter/worker_process.h"

#include <endian.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "api/chat/program.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor {
namespace {

using nlohmann::json;

constexpr size_t kHeadBytes = 5;
constexpr size_t kMaxFrameBytes = 8 << 20;
// With room for its name.
constexpr size_t kMaxFileFrameBytes = kMaxProgramFileBytes + 1024;
constexpr size_t kKeptOutputBytes = 256 << 10;
constexpr size_t kMaxOutputBytes = 2 << 20;
// For Node, the compiled interpreter, esbuild, and a memory that waits to be collected.
constexpr int64_t kOverheadMb = 512;
// Whatever got out of Wasm and into Node does not stay there for ever.
constexpr int kMaxJobs = 5000;
constexpr absl::Duration kStartLimit = absl::Seconds(60);
constexpr int64_t kTickMs = 20;

// Keeps one byte past the limit, by which Finished knows of the cut.
void AppendOutput(std::string& output, absl::string_view more) {
  absl::StrAppend(&output, more.substr(0, kKeptOutputBytes + 1 - output.size()));
}

std::string Finished(absl::string_view output) {
  if (output.size() <= kKeptOutputBytes) return ToValidUtf8(output);
  output = output.substr(0, kKeptOutputBytes);
  return ToValidUtf8(output.substr(0, WholeCharacters(output))) + "...[truncated]";
}

absl::Status AddWrittenFile(absl::string_view frame, ProgramFiles& files) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(frame, absl::MaxSplits('\0', 1));
  v1::ProgramFile& file = *files.Add();
  file.set_name(ToValidUtf8(parts.first));
  file.set_content(parts.second.data(), parts.second.size());
  if (CheckProgramFiles(files).ok()) return absl::OkStatus();
  files.RemoveLast();
  return absl::InternalError("the interpreter sent a file that breaks the rules");
}

}  // namespace

v1::Placement WorkerPlacement() {
  v1::Placement placement;
  placement.set_runner(v1::RUNNER_LOCAL);
  // Wasm confines a program by itself, so a worker may also run where there is no sandbox.
  placement.set_trusted(true);
  return placement;
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(Backend& backend,
                                                                    const WorkerOptions& options,
                                                                    v1::Language language,
                                                                    const SnapshotHold& snapshot) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoError("cannot make a socket pair");
  }
  std::unique_ptr<WorkerProcess> worker(new WorkerProcess(options, UniqueFd(ends[0])));
  const UniqueFd their_end(ends[1]);

  ASSIGN_OR_RETURN(worker->workspace_, backend.Create(WorkerPlacement(), snapshot, {}));
  const std::string name(LanguageName(language));
  const std::filesystem::path folder =
      snapshot != nullptr ? worker->workspace_->Describe().repo_path() : options.folder.native();
  const json limits = {{"memoryMb", options.memory_mb},  {"keptOutputBytes", kKeptOutputBytes},
                       {"outputBytes", kMaxOutputBytes}, {"frameBytes", kMaxFrameBytes},
                       {"files", kMaxProgramFiles},      {"fileBytes", kMaxProgramFileBytes}};
  const BackgroundCommand command = {
      .argv = {"node", kNodeStackOption, "--expose-gc", "--max-semi-space-size=2",
               options.folder / "worker.mjs", name, limits.dump(), folder / name},
      .folder = options.folder,
      .memory_mb = options.memory_mb + kOverheadMb,
      .input = their_end.get()};
  ASSIGN_OR_RETURN(worker->process_, worker->workspace_->StartBackground(command));
  return worker;
}

bool WorkerProcess::IsUsable() const {
  pollfd hung_up = {.fd = socket_.get(), .events = POLLRDHUP};
  return !spent_ && jobs_ < kMaxJobs && poll(&hung_up, 1, 0) == 0;
}

absl::Status WorkerProcess::Run(const WorkerJob& job, const ProgramHost& host,
                                v1::ProgramResult& result) {
  RETURN_IF_ERROR(AwaitReady(host));
  ++jobs_;
  spent_ = true;  // Until it reports a clean end.
  std::string out;
  std::string err;
  absl::Status status = Converse(job, host, out, err, result);
  result.set_stdout_text(Finished(out));
  result.set_stderr_text(Finished(err));
  if (absl::IsUnavailable(status)) status = ExplainDeath();
  if (absl::IsDeadlineExceeded(status)) {
    result.set_error(absl::StrCat("time limit: the program ran for more than ",
                                  absl::ToInt64Milliseconds(options_.timeout),
                                  " ms (INTERPRETER_TIMEOUT_MS)"));
  } else if (absl::IsResourceExhausted(status)) {
    result.set_error(std::string(status.message()));
  } else {
    return status;
  }
  return absl::OkStatus();
}

absl::Status WorkerProcess::AwaitReady(const ProgramHost& host) {
  if (ready_) return absl::OkStatus();
  const absl::Status status = Receive(absl::Now() + kStartLimit, host).status();
  ready_ = status.ok();
  if (status.ok() || absl::IsCancelled(status)) return status;
  spent_ = true;
  return absl::IsUnavailable(status) ? ExplainDeath()
                                     : absl::InternalError("the interpreter did not start");
}

absl::Status WorkerProcess::Converse(const WorkerJob& job, const ProgramHost& host,
                                     std::string& out, std::string& err,
                                     v1::ProgramResult& result) {
  const absl::Time deadline = absl::Now() + options_.timeout;
  RETURN_IF_ERROR(Send(job.json, deadline, host));
  for (const v1::ProgramFile& file : job.files) {
    RETURN_IF_ERROR(Send(file.content(), deadline, host));
  }
  while (true) {
    ASSIGN_OR_RETURN(const Frame frame, Receive(deadline, host));
    if (frame.kind == '1' || frame.kind == '2') {
      AppendOutput(frame.kind == '1' ? out : err, frame.payload);
    } else if (frame.kind == 'q') {
      RETURN_IF_ERROR(Send(host.answer(frame.payload, deadline), deadline, host));
    } else if (frame.kind == 'f') {
      RETURN_IF_ERROR(AddWrittenFile(frame.payload, *result.mutable_files()));
    } else {
      return Conclude(frame, result);
    }
  }
}

absl::Status WorkerProcess::Conclude(const Frame& frame, v1::ProgramResult& result) {
  json end = json::parse(frame.payload, nullptr, /*allow_exceptions=*/false);
  if (frame.kind != 'e' || !end.is_object()) {
    return absl::InternalError("the interpreter broke its protocol");
  }
  if (end["error"].is_string()) result.set_error(end["error"].get<std::string>());
  spent_ = !end["retire"].is_boolean() || end["retire"].get<bool>();
  return absl::OkStatus();
}

absl::Status WorkerProcess::ExplainDeath() {
  const v1::Exit exit = process_->AwaitEnd();
  if (exit.outcome() == v1::OUTCOME_MEMORY_LIMIT) {
    return absl::ResourceExhaustedError(absl::StrCat("memory limit: the program needed more than ",
                                                     options_.memory_mb,
                                                     " MB (INTERPRETER_MEMORY_MB)"));
  }
  if (exit.outcome() == v1::OUTCOME_NOT_STARTED) {
    return absl::InternalError("the interpreters need Node 18 or later as `node`");
  }
  return absl::InternalError(absl::StrCat("the interpreter ended unexpectedly",
                                          exit.detail().empty() ? "" : ": ", exit.detail()));
}

absl::Status WorkerProcess::Send(absl::string_view payload, absl::Time deadline,
                                 const ProgramHost& host) {
  const uint32_t size = htole32(payload.size());
  const std::string frame = absl::StrCat(
      "j", absl::string_view(reinterpret_cast<const char*>(&size), sizeof size), payload);
  for (absl::string_view rest = frame; !rest.empty();) {
    RETURN_IF_ERROR(Await(POLLOUT, deadline, host));
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) return absl::UnavailableError("");
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return absl::OkStatus();
}

absl::StatusOr<WorkerProcess::Frame> WorkerProcess::Receive(absl::Time deadline,
                                                            const ProgramHost& host) {
  while (true) {
    const absl::string_view rest = absl::string_view(received_).substr(taken_);
    if (rest.size() >= kHeadBytes) {
      uint32_t size = 0;
      std::memcpy(&size, &rest[1], sizeof size);
      size = le32toh(size);
      if (size > (rest.front() == 'f' ? kMaxFileFrameBytes : kMaxFrameBytes)) {
        return absl::InternalError("the interpreter sent too much");
      }
      if (rest.size() >= kHeadBytes + size) {
        taken_ += kHeadBytes + size;
        return Frame{rest.front(), std::string(rest.substr(kHeadBytes, size))};
      }
    }
    received_.erase(0, std::exchange(taken_, 0));
    RETURN_IF_ERROR(Await(POLLIN, deadline, host));
    std::array<char, 65536> buffer;
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count <= 0) return absl::UnavailableError("");
    received_.append(buffer.data(), count);
  }
}

absl::Status WorkerProcess::Await(short event, absl::Time deadline, const ProgramHost& host) const {
  pollfd entry = {.fd = socket_.get(), .events = event};
  while (!host.cancelled()) {
    const int64_t left_ms = absl::ToInt64Milliseconds(deadline - absl::Now());
    if (left_ms <= 0) return absl::DeadlineExceededError("");
    if (poll(&entry, 1, static_cast<int>(std::min(left_ms, kTickMs))) > 0) return absl::OkStatus();
  }
  return absl::CancelledError("the program was cancelled");
}

}  // namespace fixrunner::executor
