#pragma once

#include <poll.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/services/service_process.h"
#include "common/settings.h"

namespace fixrunner::cli {

enum class ServiceMode {
  // `fixrunner serve`: all three services, until a signal comes.
  kServe,
  // No gateway and no public listener, for as long as a command needs them.
  kOnDemand,
};

// Starts the daemons, restarts one that dies, and stops them on destruction. It takes over SIGCHLD,
// SIGINT and SIGTERM, so make it before the process has other threads.
class Supervisor {
 public:
  Supervisor(const Settings& settings, ServiceMode mode, std::filesystem::path program_folder);
  Supervisor(const Supervisor&) = delete;
  ~Supervisor();

  // Returns when all are ready, or a stop is requested. FAILED_PRECONDITION: one refused its
  // settings or its port. INTERNAL: one ended in another way.
  absl::Status Start();

  // Supervises the daemons until something happens to one of them or to one of `others`, whose
  // `revents` it sets.
  void Wait(std::vector<pollfd>& others);

  // Whether SIGINT or SIGTERM has come.
  bool stop_requested() const { return stop_requested_; }

  // Where a daemon that has started listens.
  const std::string& AddressOf(Reader reader) { return Find(reader)->address; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Service {
    std::string name;
    Reader reader;
    KeyValues environment;
    std::optional<ServiceProcess> process;
    // Empty until it is first ready.
    std::string address;
    Clock::time_point started_at;
    // When to start it. Unset while it runs, and while it waits for another's address.
    std::optional<Clock::time_point> due;
    Clock::duration backoff{};
  };

  Service* Find(Reader reader);
  void Poll(std::vector<pollfd>& others, std::optional<Clock::time_point> deadline);
  void ReadSignals();
  void SpawnDueServices();
  void OnReady(Service& service, const std::string& address);
  void OnEnded(Service& service, const absl::Status& cause);
  void Stop(unsigned readers);

  std::filesystem::path program_folder_;
  bool gateway_follows_orchestrator_;
  std::vector<Service> services_;
  UniqueFd signals_;
  enum class Phase { kStarting, kRunning, kStopping } phase_ = Phase::kStarting;
  absl::Status start_failure_;
  bool stop_requested_ = false;
};

// Writes a line to stderr, among the daemons' own logs.
void LogSupervisorEvent(absl::string_view message);

}  // namespace fixrunner::cli
