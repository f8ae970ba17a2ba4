#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "common/text.h"
#include "web-gateway/file_form.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/handlers.h"

namespace fixrunner::gateway::routes {
namespace {

// For the form's boundaries, headers and other fields.
constexpr int64_t kFormOverheadBytes = 1 << 20;

absl::Status CheckIsZip(const FormFile& file) {
  if (absl::EndsWithIgnoreCase(file.name, ".zip") || file.media_type == "application/zip") {
    return absl::OkStatus();
  }
  return Invalid("a .zip archive is needed, and ", Quoted(file.name), " is not one");
}

absl::Status RelayZip(const Request& request,
                      const Client::Writer<v1::UploadSourceRequest>& write) {
  // This error only stops the reading. The call's own status says why.
  const auto send = [&](const v1::UploadSourceRequest& message) {
    return write(message) ? absl::OkStatus() : absl::AbortedError("the call has ended");
  };
  const auto begin = [&](const FormFile& file) {
    RETURN_IF_ERROR(CheckIsZip(file));
    v1::UploadSourceRequest first;
    first.set_filename(file.name);
    return send(first);
  };
  const auto append = [&](absl::string_view bytes) {
    v1::UploadSourceRequest piece;
    piece.set_zip(std::string(bytes));
    return send(piece);
  };
  return ReadFileForm(request, "file", {begin, append});
}

absl::StatusOr<v1::UploadSourceResponse> Receive(const Gateway& gateway, const Request& request) {
  // The orchestrator holds the archive to the exact limit. This spares a transfer that cannot fit.
  if (request.head.getContentLength64() > gateway.max_upload_bytes + kFormOverheadBytes) {
    return absl::OutOfRangeError(absl::StrCat("the archive must be smaller than ",
                                              ExactSize(gateway.max_upload_bytes),
                                              " (MAX_UPLOAD_BYTES)"));
  }
  return gateway.orchestrator.Send(rpc::kUploadSource, std::bind_front(RelayZip, request));
}

}  // namespace

absl::StatusOr<Reply> Upload(const Gateway& gateway, const Request& request) {
  const absl::StatusOr<v1::UploadSourceResponse> stored = Receive(gateway, request);
  if (absl::IsNotFound(stored.status())) return ErrorReply(400, stored.status().message());
  if (!stored.ok()) return BadBodyReply(stored.status());
  return JsonReply(201, {{"uploadId", stored->upload_id()},
                         {"filename", stored->filename()},
                         {"size", stored->size()}});
}

}  // namespace fixrunner::gateway::routes
