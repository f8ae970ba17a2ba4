#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "api/chat/program_files.h"
#include "common/files.h"
#include "executor/backend/backend.h"
#include "fixrunner/v1/interpreter.pb.h"

namespace fixrunner::executor {

// Python's calls through C need more than V8's usual stack, and 8 MB are there.
inline constexpr char kNodeStackOption[] = "--stack-size=6000";

v1::Placement WorkerPlacement();

struct WorkerOptions {
  // What runtime/CMakeLists.txt builds.
  std::filesystem::path folder;
  int64_t memory_mb = 0;
  absl::Duration timeout;
};

struct WorkerJob {
  // A Job of runtime/worker/call.mjs.
  std::string json;
  const ProgramFiles& files;
};

// What a running program needs from its caller.
struct ProgramHost {
  // Answers a question of requests.h, by the program's deadline.
  std::function<std::string(const std::string& question, absl::Time deadline)> answer;
  // Asked many times a second.
  std::function<bool()> cancelled;
};

// A Node process that holds one language's interpreter, and runs one program at a time. Nothing
// that it sends is trusted.
//
// A frame on its socket is a letter, a 32-bit little-endian size and that many bytes. The worker
// sends `r` once, when it is ready. A job is followed by a frame with the content of each of its
// files. The worker then sends any number of `1` and `2` for output, `q` for a question and `f` for
// a file, and one `e` for the end. Jobs, questions, answers and ends are JSON. A file is its name,
// a zero and its content.
class WorkerProcess {
 public:
  // Does not wait for it to be ready. The backend and the options must outlive it. A `snapshot`
  // has the language's folder, in place of the one in `options`.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start(Backend& backend,
                                                              const WorkerOptions& options,
                                                              v1::Language language,
                                                              const SnapshotHold& snapshot);

  // Adds the output and the files to `result`, also when it fails, and the error if the program has
  // one. CANCELLED: the host gave up. INTERNAL: the worker failed.
  absl::Status Run(const WorkerJob& job, const ProgramHost& host, v1::ProgramResult& result);

  // Whether it can take another job.
  bool IsUsable() const;
  bool was_ready() const { return ready_; }

 private:
  struct Frame {
    char kind = 0;
    std::string payload;
  };

  WorkerProcess(const WorkerOptions& options, UniqueFd socket)
      : options_(options), socket_(std::move(socket)) {}

  absl::Status AwaitReady(const ProgramHost& host);
  absl::Status Converse(const WorkerJob& job, const ProgramHost& host, std::string& out,
                        std::string& err, v1::ProgramResult& result);
  absl::Status Conclude(const Frame& frame, v1::ProgramResult& result);
  absl::Status ExplainDeath();

  // These fail with DEADLINE_EXCEEDED, with CANCELLED, or with UNAVAILABLE if the worker is gone.
  absl::Status Send(absl::string_view payload, absl::Time deadline, const ProgramHost& host);
  absl::StatusOr<Frame> Receive(absl::Time deadline, const ProgramHost& host);
  absl::Status Await(short event, absl::Time deadline, const ProgramHost& host) const;

  const WorkerOptions& options_;
  const UniqueFd socket_;
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<BackgroundProcess> process_;
  // Bytes from the socket, of which the first `taken_` have been given out as frames.
  std::string received_;
  size_t taken_ = 0;
  bool ready_ = false;
  bool spent_ = false;
  int jobs_ = 0;
};

}  // namespace fixrunner::executor
