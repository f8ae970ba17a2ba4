#pragma once

#include <poll.h>

#include <array>
#include <cstddef>
#include <vector>

namespace fixrunner::executor {

// Copies bytes both ways between two sockets, which it does not own. It never blocks, and passes on
// the end of each direction by itself.
class Link {
 public:
  Link(int first, int second) : flows_{Flow{first, second}, Flow{second, first}} {}

  // What to poll for before the next Advance.
  std::array<pollfd, 2> Wanted() const { return {flows_[0].Wanted(), flows_[1].Wanted()}; }
  void Advance();
  bool done() const { return flows_[0].done && flows_[1].done; }
  std::array<int, 2> sockets() const { return {flows_[0].from, flows_[0].to}; }

 private:
  struct Flow {
    pollfd Wanted() const;
    void Advance();

    int from;
    int to;
    std::vector<char> buffer = std::vector<char>(size_t{64} << 10);
    size_t sent = 0;
    size_t filled = 0;
    bool done = false;
  };
  std::array<Flow, 2> flows_;
};

}  // namespace fixrunner::executor
