#include "executor/tensorlake/guest/call.h"

#include <fcntl.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <set>
#include <thread>

#include "absl/strings/numbers.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner::executor::guest {
namespace {

namespace fs = std::filesystem;
namespace io = google::protobuf::io;
using std::chrono::milliseconds;

// How many replies may lie unfetched, which bounds the disk that a flood of output takes.
constexpr int64_t kWindow = 4;
// Each reply costs two requests, so output is gathered for this long.
constexpr milliseconds kGathering(100);

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

void Await(const std::function<bool()>& condition) {
  for (milliseconds pause(1); !condition();
       pause = std::min(pause + milliseconds(1), milliseconds(20))) {
    std::this_thread::sleep_for(pause);
  }
}

std::set<int64_t> CallsIn(const Spool& spool) {
  std::set<int64_t> calls;
  std::error_code error;
  for (fs::directory_iterator call(spool.Calls(), error), end; call != end; call.increment(error)) {
    if (int64_t number = 0; absl::SimpleAtoi(call->path().filename().native(), &number)) {
      calls.insert(number);
    }
  }
  return calls;
}

// Reads a call's parts as one stream, and removes each as it opens it: a request may hold secrets.
class PartReader final : public io::CopyingInputStream {
 public:
  PartReader(const Spool& spool, int64_t call) : spool_(spool), call_(call) {}

  int Read(void* buffer, int size) override {
    while (true) {
      const ssize_t count = part_.valid() ? read(part_.get(), buffer, size) : 0;
      if (count != 0) return static_cast<int>(count);
      const fs::path next = spool_.Part(call_, opened_);
      part_.Reset(open(next.c_str(), O_RDONLY | O_CLOEXEC));
      if (!part_.valid()) return errno == ENOENT ? 0 : -1;
      unlink(next.c_str());
      ++opened_;
    }
  }

 private:
  const Spool& spool_;
  const int64_t call_;
  int64_t opened_ = 0;
  UniqueFd part_;
};

}  // namespace

struct Call::Archive {
  Archive(const Spool& spool, int64_t call) : parts(spool, call) {}

  PartReader parts;
  io::CopyingInputStreamAdaptor packed{&parts, 1 << 16};
  io::GzipInputStream unpacked{&packed};
};

Call::Call(const Spool& spool, int64_t number) : spool_(spool), number_(number) {
  if (Exists(spool.Part(number, 0))) archive_ = std::make_unique<Archive>(spool, number);
}

Call::~Call() = default;

Call Call::AwaitAfter(const Spool& spool, int64_t number) {
  std::set<int64_t> calls;
  Await([&] {
    calls = CallsIn(spool);
    return !calls.empty() && *calls.rbegin() > number && Exists(spool.Released(*calls.rbegin()));
  });
  const int64_t newest = calls.extract(std::prev(calls.end())).value();
  std::error_code ignored;
  for (const int64_t call : calls) fs::remove_all(spool.Call(call), ignored);
  return {spool, newest};
}

absl::StatusOr<bool> Call::Receive(v1::GuestRequest& request) {
  request.Clear();
  if (archive_ == nullptr) return false;
  bool at_end = false;
  if (google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &archive_->unpacked,
                                                               &at_end)) {
    return true;
  }
  if (at_end && archive_->unpacked.ZlibErrorMessage() == nullptr) return false;
  return absl::DataLossError("a request arrived damaged");
}

bool Call::Send() {
  Await([&] { return !Exists(spool_.Reply(number_, sent_ - kWindow)) || IsAbandoned(); });
  if (IsAbandoned()) return false;
  failure_ = Write();
  return failure_.ok();
}

bool Call::IsAwaited() const {
  return Clock::now() > last_sent_ + kGathering && !Exists(spool_.Reply(number_, sent_ - 2));
}

bool Call::IsAbandoned() {
  if (unlink(spool_.Heartbeat().c_str()) == 0) last_heartbeat_ = Clock::now();
  const std::set<int64_t> calls = CallsIn(spool_);
  return !failure_.ok() || Clock::now() > last_heartbeat_ + kLongestSilence ||
         calls.upper_bound(number_) != calls.end();
}

absl::Status Call::Finish(const absl::Status& outcome) {
  failure_.Update(outcome);
  if (!failure_.ok()) reply_.Clear();
  reply_.set_last(true);
  reply_.set_code(failure_.raw_code());
  reply_.set_message(std::string(failure_.message()));
  return Write();
}

absl::Status Call::Write() {
  const fs::path draft = spool_.Call(number_) / "draft";
  RETURN_IF_ERROR(WriteFile(draft, reply_.SerializeAsString()));
  if (std::rename(draft.c_str(), spool_.Reply(number_, sent_).c_str()) != 0) {
    return ErrnoError("cannot post a reply");
  }
  reply_.Clear();
  ++sent_;
  last_sent_ = Clock::now();
  return absl::OkStatus();
}

absl::StatusOr<bool> AwaitReply(const Spool& spool, int64_t call, int64_t reply) {
  RETURN_IF_ERROR(MakePrivateFolder(spool.Call(call)));
  RETURN_IF_ERROR(WriteFile(spool.Released(call), ""));
  unlink(spool.Reply(call, reply - 1).c_str());
  const fs::path path = spool.Reply(call, reply);
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  Await([&] { return Exists(path) || std::chrono::steady_clock::now() > deadline; });
  return Exists(path);
}

}  // namespace fixrunner::executor::guest
