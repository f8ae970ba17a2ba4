// Does what a shell cannot, as the command of a test:
//   hold MB              keeps that much memory until it is killed
//   share MB             the same, shared for a second with children that come and go, eight at a
//   time threads N            starts that many threads, and waits to be killed listen PORT listens
//   on loopback, says so, and waits to be killed ask PORT TEXT        sends the text to loopback
//   and prints the answer rename               renames `old` to `new`, and prints the errno calls
//   prints the errno of system calls whose arguments let them do nothing

#include <arpa/inet.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

namespace {

void Fill(size_t megabytes) {
  const size_t size = megabytes << 20;
  std::memset(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
              size);
}

int Share(size_t megabytes) {
  Fill(megabytes);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::chrono::steady_clock::now() < end) {
    for (int child = 0; child < 8; ++child) {
      const pid_t pid = fork();
      if (pid < 0) return 1;
      if (pid == 0) _exit(usleep(10'000));
    }
    while (wait(nullptr) > 0) continue;
  }
  return 0;
}

int StartThreads(int count) {
  for (int i = 0; i < count; ++i) {
    try {
      std::thread(pause).detach();
    } catch (const std::system_error&) {
      break;
    }
  }
  return pause();
}

// Gives the socket, or -1.
int UseLoopback(int port, int (*action)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (action(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return fd;
  std::perror("loopback");
  return -1;
}

int Listen(int port) {
  if (listen(UseLoopback(port, bind), 1) != 0) return 1;
  std::puts("listening");
  std::fflush(stdout);
  return pause();
}

int Ask(int port, const std::string& text) {
  const int fd = UseLoopback(port, connect);
  if (fd < 0 || write(fd, text.data(), text.size()) < 0) return 1;
  for (char next = 0; read(fd, &next, 1) == 1;) std::putchar(next);
  return 0;
}

int Show(const char* name, long result) {
  std::printf("%s %s\n", name, result < 0 ? strerrorname_np(errno) : "OK");
  return 0;
}

int TryCalls() {
  Show("clone", syscall(SYS_clone, CLONE_NEWUSER | CLONE_FS, 0, 0, 0, 0));
  Show("clone3", syscall(SYS_clone3, nullptr, 0));
  Show("unshare", unshare(CLONE_NEWUSER | 1));
  Show("setns", setns(-1, 0));
  Show("mount", syscall(SYS_mount, nullptr, nullptr, nullptr, 0, nullptr));
  Show("ptrace", syscall(SYS_ptrace, -1, -1, 0, 0));
  Show("process_vm_writev", syscall(SYS_process_vm_writev, -1, 0, 0, 0, 0, -1));
  Show("keyctl", syscall(SYS_keyctl, -1, 0, 0, 0, 0));
  Show("bpf", syscall(SYS_bpf, -1, nullptr, 0));
  Show("io_uring", syscall(SYS_io_uring_setup, 0, nullptr));
  Show("TIOCSTI", ioctl(-1, TIOCSTI, nullptr));
  Show("TIOCSTI+high", syscall(SYS_ioctl, -1, TIOCSTI | (1ULL << 32), nullptr));
  Show("vsock", socket(AF_VSOCK, -1, 0));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string action = argc > 1 ? argv[1] : "";
  const int number = argc > 2 ? std::atoi(argv[2]) : 0;
  if (action == "hold") {
    Fill(number);
    return pause();
  }
  if (action == "share") return Share(number);
  if (action == "threads") return StartThreads(number);
  if (action == "listen") return Listen(number);
  if (action == "ask" && argc > 3) return Ask(number, argv[3]);
  if (action == "rename") return Show("rename", std::rename("old", "new"));
  return action == "calls" ? TryCalls() : 2;
}
