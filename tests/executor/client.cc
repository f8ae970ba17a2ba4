#include "tests/executor/client.h"

#include <grpcpp/channel.h>

#include "common/status.h"
#include "common/text.h"
#include "fixrunner/v1/executor.grpc.pb.h"
#include "rpc/grpc_support.h"

namespace fixrunner::executor {
namespace {

using Stub = v1::Executor::Stub;

constexpr size_t kKeptOutputBytes = size_t{4} << 20;

void KeepTail(std::string& text, const std::string& more) {
  if (text.size() > 2 * kKeptOutputBytes) text.erase(0, kKeptOutputBytes);
  text += more;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const File& file) {
  return out << file.path << " (" << v1::FileKind_Name(file.kind) << "): " << Quoted(file.data);
}

struct Client::Connection {
  std::unique_ptr<grpc::ClientContext> NewContext() const {
    auto context = std::make_unique<grpc::ClientContext>();
    AddToken(*context, token);
    return context;
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) {
    Response response;
    RETURN_IF_ERROR(FromGrpc((*stub.*method)(NewContext().get(), request, &response)));
    return response;
  }

  std::unique_ptr<Stub> stub;
  std::string token;
};

Client::Client(const std::string& address, std::string token)
    : connection_(new Connection{v1::Executor::NewStub(OpenChannel(address)), std::move(token)}) {}

Client::~Client() = default;

absl::StatusOr<v1::DescribeResponse> Client::Describe(const std::vector<std::string>& programs,
                                                      bool diagnose) {
  v1::DescribeRequest request;
  request.mutable_programs()->Add(programs.begin(), programs.end());
  request.set_diagnose(diagnose);
  return connection_->Call(&Stub::Describe, request);
}

absl::StatusOr<v1::CreateWorkspaceResponse> Client::Create(const std::string& snapshot,
                                                           const v1::Placement& placement) {
  v1::CreateWorkspaceRequest request;
  request.set_snapshot_lease_id(snapshot);
  *request.mutable_placement() = placement;
  return connection_->Call(&Stub::CreateWorkspace, request);
}

absl::StatusOr<v1::CreateWorkspaceResponse> Client::CreateAs(const std::string& lease_id) {
  const auto context = connection_->NewContext();
  context->AddMetadata("fixrunner-lease-id", lease_id);
  v1::CreateWorkspaceResponse response;
  RETURN_IF_ERROR(FromGrpc(connection_->stub->CreateWorkspace(context.get(), {}, &response)));
  return response;
}

absl::Status Client::Upload(const std::string& workspace, const std::vector<File>& chunks,
                            v1::Area area) {
  const auto context = connection_->NewContext();
  v1::UploadResponse response;
  const auto writer = connection_->stub->Upload(context.get(), &response);
  v1::UploadRequest message;
  message.set_workspace_id(workspace);
  message.set_area(area);
  for (const File& file : chunks) {
    v1::FileChunk& chunk = *message.add_chunks();
    chunk.set_path(file.path);
    chunk.set_data(file.data);
    chunk.set_kind(file.kind);
    if (!writer->Write(message)) break;
    message.Clear();
  }
  writer->WritesDone();
  return FromGrpc(writer->Finish());
}

absl::StatusOr<Ran> Client::Execute(const v1::ExecuteRequest& request, const Listening& listening) {
  const auto context = connection_->NewContext();
  if (listening.timeout) {
    context->set_deadline(std::chrono::time_point_cast<std::chrono::system_clock::duration>(
        std::chrono::system_clock::now() + *listening.timeout));
  }
  const auto reader = connection_->stub->Execute(context.get(), request);
  Ran ran;
  for (v1::ExecuteResponse message; reader->Read(&message);) {
    if (message.has_exit()) {
      ran.exit = message.exit();
      continue;
    }
    const v1::OutputChunk& output = message.output();
    KeepTail(output.stream() == v1::STREAM_STDOUT ? ran.out : ran.err, output.data());
    ran.bytes += static_cast<int64_t>(output.data().size());
    if (listening.on_output && !listening.on_output(output.data())) context->TryCancel();
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return ran;
}

absl::StatusOr<std::vector<File>> Client::Read(const std::string& workspace,
                                               const std::string& path, v1::Area area,
                                               int64_t max_bytes) {
  v1::ReadRequest request;
  request.set_workspace_id(workspace);
  request.set_path(path);
  request.set_area(area);
  request.set_max_bytes(max_bytes);
  const auto context = connection_->NewContext();
  const auto reader = connection_->stub->Read(context.get(), request);
  std::vector<File> files;
  for (v1::ReadResponse message; reader->Read(&message);) {
    for (const v1::FileChunk& chunk : message.chunks()) {
      if (!chunk.path().empty()) files.push_back({.path = chunk.path(), .kind = chunk.kind()});
      files.back().data += chunk.data();
    }
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return files;
}

absl::StatusOr<std::vector<std::string>> Client::ListChanges(const std::string& workspace) {
  v1::ListChangesRequest request;
  request.set_workspace_id(workspace);
  const auto context = connection_->NewContext();
  const auto reader = connection_->stub->ListChanges(context.get(), request);
  std::vector<std::string> changes;
  for (v1::ListChangesResponse message; reader->Read(&message);) {
    for (const v1::FileChange& change : message.changes()) {
      changes.push_back("?+~-"[change.kind()] + change.path());
    }
  }
  RETURN_IF_ERROR(FromGrpc(reader->Finish()));
  return changes;
}

absl::StatusOr<std::string> Client::Snapshot(const std::string& workspace, const std::string& key,
                                             int64_t max_age_seconds, const std::string& note) {
  v1::SnapshotRequest request;
  request.set_workspace_id(workspace);
  request.set_key(key);
  request.set_max_age_seconds(max_age_seconds);
  request.set_note(note);
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Stub::Snapshot, request));
  return response.lease().id();
}

absl::StatusOr<v1::LeaseSnapshotResponse> Client::LeaseSnapshot(const std::string& key) {
  v1::LeaseSnapshotRequest request;
  request.set_key(key);
  return connection_->Call(&Stub::LeaseSnapshot, request);
}

absl::Status Client::Renew(const std::vector<std::string>& leases) {
  v1::RenewRequest request;
  request.mutable_lease_ids()->Add(leases.begin(), leases.end());
  return connection_->Call(&Stub::Renew, request).status();
}

absl::StatusOr<std::string> Client::Release(const std::string& lease, bool keep) {
  v1::ReleaseRequest request;
  request.set_lease_id(lease);
  request.set_keep(keep);
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Stub::Release, request));
  return response.kept_path();
}

absl::StatusOr<v1::PruneResponse> Client::Prune(int64_t older_than_seconds) {
  v1::PruneRequest request;
  request.set_older_than_seconds(older_than_seconds);
  return connection_->Call(&Stub::Prune, request);
}

}  // namespace fixrunner::executor
