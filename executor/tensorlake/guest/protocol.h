#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

// How the executor talks to fixrunner-guest, its program in a sandbox. The service's process API
// gives lossy lines of text, so all that matters travels as files in a spool folder:
//
//   1. The executor puts a call's GuestRequests there, as one gzip archive in parts.
//   2. It runs `fixrunner-guest wait SPOOL CALL N`. That releases the call, removes reply N - 1,
//      and ends when reply N is there.
//   3. It fetches that GuestReply, and goes on from step 2 until the last.
//
// Each step can be repeated without harm. The work is done, once, by
// `fixrunner-guest serve SPOOL REPO`, which lives as long as the sandbox.

namespace fixrunner::executor::guest {

inline constexpr char kProgramName[] = "fixrunner-guest";

// The exit code of `wait` if the reply is not there after kLongestWait.
inline constexpr int kNotYet = 75;
inline constexpr std::chrono::seconds kLongestWait(5);

// The executor writes the heartbeat file this often. A call ends after this much silence.
inline constexpr std::chrono::seconds kHeartbeatInterval(5);
inline constexpr std::chrono::seconds kLongestSilence(30);

// The paths in a spool. Calls count from 1, their parts and replies from 0.
struct Spool {
  std::filesystem::path folder;

  std::filesystem::path Programs() const { return folder / "libexec"; }
  std::filesystem::path Heartbeat() const { return folder / "heartbeat"; }
  std::filesystem::path Calls() const { return folder / "calls"; }
  std::filesystem::path Call(int64_t call) const { return Calls() / std::to_string(call); }
  std::filesystem::path Released(int64_t call) const { return Call(call) / "released"; }
  std::filesystem::path Part(int64_t call, int64_t part) const {
    return Call(call) / ("part-" + std::to_string(part));
  }
  std::filesystem::path Reply(int64_t call, int64_t reply) const {
    return Call(call) / ("reply-" + std::to_string(reply));
  }
};

}  // namespace fixrunner::executor::guest
