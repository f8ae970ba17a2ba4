#include "executor/tensorlake/guest_client.h"

#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/files.h"
#include "common/ids.h"
#include "common/pause.h"
#include "common/status.h"
#include "common/text.h"
#include "executor/process/launcher_process.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;
namespace io = google::protobuf::io;

// The service is known to have taken no more than 2 MB in a request.
constexpr int kPartBytes = 1 << 20;
// The proxy may not know of a running sandbox for this long.
constexpr absl::Duration kBootTimeout = absl::Minutes(2);
constexpr absl::Duration kReplyLimit = absl::Minutes(5);
constexpr absl::Duration kInterruptLimit = absl::Seconds(30);

// Joins the parts of the programs in $2, if they were sent, into $1, which snapshots hold. They run
// from copies in $2, which a command's doings in its workspace cannot take away.
constexpr char kInstallScript[] = R"sh(
set -e
mkdir -p "$1" "$2"
for first in "$2"/*.part000; do
  [ -e "$first" ] || continue
  name=$(basename "$first" .part000)
  cat "$2/$name".part* >"$1/$name"
  chmod +x "$1/$name"
done
cp "$1"/* "$2"
)sh";

// Sends each block of a stream as a part.
class PartWriter final : public io::CopyingOutputStream {
 public:
  explicit PartWriter(std::function<absl::Status(int64_t, std::string)> send)
      : send_(std::move(send)) {}

  bool Write(const void* buffer, int size) override {
    if (status_.ok()) status_ = send_(sent_++, std::string(static_cast<const char*>(buffer), size));
    return status_.ok();
  }
  // Nothing more is sent after this.
  void Fail(const absl::Status& status) { status_.Update(status); }
  const absl::Status& status() const { return status_; }

 private:
  const std::function<absl::Status(int64_t, std::string)> send_;
  int64_t sent_ = 0;
  absl::Status status_;
};

// Other codes would tell the executor's client to try again.
absl::Status OutcomeOf(const v1::GuestReply& reply) {
  using enum absl::StatusCode;
  const auto code = static_cast<absl::StatusCode>(reply.code());
  const std::string message = ToValidUtf8(reply.message().substr(0, 1000));
  if (code == kOk || code == kInvalidArgument || code == kOutOfRange ||
      code == kResourceExhausted) {
    return {code, message};
  }
  if (code == kCancelled) return absl::InternalError("the sandbox lost contact with the executor");
  return absl::InternalError("in the sandbox: " + message);
}

}  // namespace

absl::StatusOr<KeyValues> LoadGuestPrograms() {
  KeyValues programs;
  for (const fs::path& path :
       {LauncherPath(), LauncherPath().parent_path() / guest::kProgramName}) {
    absl::StatusOr<std::string> content = ReadFile(path);
    if (!content.ok()) {
      return FailedPrecondition("a part of the executor is missing: " + path.native());
    }
    programs[path.filename()] = *std::move(content);
  }
  return programs;
}

GuestClient::GuestClient(SandboxProxy proxy)
    : proxy_(std::move(proxy)), spool_{"/tmp/.fixrunner-" + RandomHex(6)} {}

absl::StatusOr<std::unique_ptr<GuestClient>> GuestClient::Start(SandboxProxy proxy,
                                                                const KeyValues& programs,
                                                                const fs::path& repo,
                                                                const std::stop_token& stop) {
  std::unique_ptr<GuestClient> client(new GuestClient(std::move(proxy)));
  RETURN_IF_ERROR(client->Install(programs, repo, stop));
  ASSIGN_OR_RETURN(client->server_pid_,
                   client->proxy_.Start({client->Program(), "serve", client->spool_.folder, repo},
                                        {.stop = stop}));
  client->heartbeat_ = std::jthread([self = client.get()](const std::stop_token& done) {
    while (Pause(guest::kHeartbeatInterval, done)) {
      self->proxy_.Put(self->spool_.Heartbeat(), "\n", {absl::ZeroDuration(), done}).IgnoreError();
    }
  });
  return client;
}

absl::Status GuestClient::Install(const KeyValues& programs, const fs::path& repo,
                                  const std::stop_token& stop) const {
  for (const auto& [name, content] : programs) {
    for (size_t at = 0; at < content.size(); at += kPartBytes) {
      RETURN_IF_ERROR(
          proxy_.Put(spool_.Programs() / absl::StrFormat("%s.part%03d", name, at / kPartBytes),
                     content.substr(at, kPartBytes), {kBootTimeout, stop}));
    }
  }
  ASSIGN_OR_RETURN(const ProcessResult script,
                   proxy_.Run({"/bin/sh", "-c", kInstallScript, "sh",
                               repo.parent_path() / ".fixrunner", spool_.Programs()},
                              {kBootTimeout, stop}));
  if (script.code == 0) return absl::OkStatus();
  return FailedPrecondition(
      "The sandbox could not be set up: ", script.stderr_tail,
      ". The image's user must be able to write the parent of TENSORLAKE_REMOTE_ROOT.");
}

absl::Status GuestClient::Call(const v1::GuestRequest& request, const OnReply& on_reply,
                               const std::stop_token& stop, absl::Duration work_time) {
  const v1::GuestRequest* next = &request;
  return Call([&] { return std::exchange(next, nullptr); }, on_reply, stop, work_time);
}

absl::Status GuestClient::Call(const Requests& requests, const OnReply& on_reply,
                               const std::stop_token& stop, absl::Duration work_time) {
  ++call_;
  const RetryPolicy retry = {.stop = stop};
  RETURN_IF_ERROR(SendArchive(requests, retry));
  for (int64_t number = 0;; ++number) {
    ASSIGN_OR_RETURN(v1::GuestReply reply, AwaitReply(number, work_time + kReplyLimit, retry));
    RETURN_IF_ERROR(OutcomeOf(reply));
    if (on_reply) RETURN_IF_ERROR(on_reply(reply));
    if (reply.last()) return absl::OkStatus();
  }
}

absl::Status GuestClient::Interrupt(const RetryPolicy& retry) {
  ++call_;
  return AwaitReply(0, kInterruptLimit, retry).status();
}

absl::Status GuestClient::SendArchive(const Requests& requests, const RetryPolicy& retry) const {
  PartWriter parts([&](int64_t number, std::string data) {
    return proxy_.Put(spool_.Part(call_, number), std::move(data), retry);
  });
  io::CopyingOutputStreamAdaptor blocks(&parts, kPartBytes);
  io::GzipOutputStream::Options fast;
  fast.compression_level = 1;
  io::GzipOutputStream archive(&blocks, fast);
  while (parts.status().ok()) {
    const absl::StatusOr<const v1::GuestRequest*> request = requests();
    parts.Fail(request.status());
    if (request.value_or(nullptr) == nullptr) break;
    google::protobuf::util::SerializeDelimitedToZeroCopyStream(**request, &archive);
  }
  archive.Close();
  blocks.Flush();
  return parts.status();
}

absl::StatusOr<v1::GuestReply> GuestClient::AwaitReply(int64_t number, absl::Duration limit,
                                                       const RetryPolicy& retry) const {
  const absl::Time deadline = absl::Now() + limit;
  while (true) {
    ASSIGN_OR_RETURN(
        const ProcessResult wait,
        proxy_.Run({Program(), "wait", spool_.folder, absl::StrCat(call_), absl::StrCat(number)},
                   retry));
    if (wait.code == 0) break;
    // A signal is a command's doing, or the kernel's, and waiting can begin again.
    if (wait.code > 0 && wait.code != guest::kNotYet) {
      return absl::InternalError(absl::StrCat(guest::kProgramName, " exited with code ", wait.code,
                                              " in the sandbox: ", wait.stderr_tail));
    }
    ASSIGN_OR_RETURN(const std::optional<std::string> end, proxy_.EndOf(server_pid_, retry));
    if (end)
      return absl::InternalError(absl::StrCat("In the sandbox, ", guest::kProgramName, " ", *end));
    if (absl::Now() > deadline) return absl::InternalError("the sandbox has stopped answering");
  }
  ASSIGN_OR_RETURN(const std::string bytes, proxy_.Get(spool_.Reply(call_, number), retry));
  v1::GuestReply reply;
  if (!reply.ParseFromString(bytes))
    return absl::InternalError("a reply from the sandbox arrived damaged");
  return reply;
}

}  // namespace fixrunner::executor::tensorlake
