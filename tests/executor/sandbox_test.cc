#include <arpa/inet.h>
#include <sys/socket.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

using SandboxTest = Conformance;

// A server on this machine's loopback that gives everyone the same answer.
class LoopbackServer {
 public:
  LoopbackServer() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_.get(), generic, size) != 0 || listen(socket_.get(), 8) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0) {
      Must(ErrnoError("cannot listen"));
    }
    port_ = absl::StrCat(ntohs(address.sin_port));
    thread_ = std::thread([this] { Serve(); });
  }

  ~LoopbackServer() {
    shutdown(socket_.get(), SHUT_RDWR);
    thread_.join();
  }

  const std::string& port() const { return port_; }

 private:
  void Serve() const {
    while (true) {
      const UniqueFd peer(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!peer.valid()) return;
      char request[4096];
      if (recv(peer.get(), request, sizeof request, 0) <= 0) continue;
      WriteAll(peer.get(), "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello").IgnoreError();
    }
  }

  UniqueFd socket_;
  std::string port_;
  std::thread thread_;
};

TEST_P(SandboxTest, SaysWhatItIsAndHasTheSamePathsEverywhere) {
  const v1::CreateWorkspaceResponse made = Must(client_->Create());

  EXPECT_EQ(made.isolation(), v1::ISOLATION_SANDBOX);
  EXPECT_TRUE(made.offline());
  EXPECT_EQ(made.network_remedy(), "set LOCAL_TEST_NETWORK=true");
  EXPECT_EQ(made.repo_path(), "/workspace/repo");
}

TEST_P(SandboxTest, ShowsOnlyTheHostFilesThatTheOperatorNames) {
  const std::string secret = installation_.Write("secret", "hunter2");
  const std::string lent = installation_.Write("lent/file", "lent");
  Restart({{"LOCAL_READ_ONLY_PATHS", installation_.folder() / "lent"}});
  const std::string workspace = ForkWith();

  for (const std::string& path : {secret, installation_.root().native(), std::string("/etc/shadow"),
                                  (installation_.folder() / "socket").native()}) {
    EXPECT_EQ(Run(Request(workspace, {"test", "-e", path})).exit.code(), 1) << path;
  }
  EXPECT_EQ(Output(workspace, "cat " + lent), "lent");
  EXPECT_THAT(Run(Request(workspace, {"touch", lent})).err, HasSubstr("Read-only"));
}

TEST_P(SandboxTest, ShowsASingleFileOrAllOfEtc) {
  const std::string lent = installation_.Write("lent", "lent");
  Restart({{"LOCAL_READ_ONLY_PATHS", lent + ",/etc"}});

  EXPECT_EQ(Output(ForkWith(), "[ -e /etc/shadow ]; cat " + lent + "; [ ! -w " + lent + " ]"),
            "lent");
}

TEST_P(SandboxTest, HidesOtherWorkspacesEvenUnderALentFolder) {
  Restart({{"LOCAL_READ_ONLY_PATHS", installation_.folder()}});
  NewWorkspace({{"theirs"}});

  EXPECT_EQ(Output(ForkWith(), "find " + installation_.folder().native() + " -name theirs"), "");
}

TEST_P(SandboxTest, OnlyItsOwnFoldersAreWritable) {
  EXPECT_EQ(Output(ForkWith(),
                   "for p in / /usr /etc /etc/passwd /dev /run /proc/sys/kernel/core_pattern "
                   "/proc/sysrq-trigger /dev/shm /tmp ~ .; do [ ! -w $p ] || echo $p; done"),
            "/dev/shm\n/tmp\n/workspace/home\n.\n");
}

TEST_P(SandboxTest, CannotChangeTheMachinesDevices) {
  // To the mode that it has, so that a failure of this test harms nothing.
  for (const char* path : {"/dev/null", "/dev/stdin"}) {
    EXPECT_EQ(Run(Request(ForkWith(), {"chmod", "--reference=/dev/null", path})).exit.code(), 1);
  }
}

TEST_P(SandboxTest, SeesNoOtherProcessAndNoSecretOfTheExecutors) {
  Restart({{"MODEL_API_KEY", "hunter2"}});
  const std::string workspace = ForkWith();

  EXPECT_EQ(Output(workspace, "echo /proc/[0-9]*"), "/proc/1 /proc/2\n");
  EXPECT_THAT(Run(Script(workspace, "cat /proc/*/environ /proc/*/cmdline")).out,
              AllOf(HasSubstr("PATH="), Not(HasSubstr("hunter2"))));
}

TEST_P(SandboxTest, CannotEndOrLookIntoItsLauncher) {
  EXPECT_EQ(Output(ForkWith(),
                   "for s in TERM STOP KILL; do kill -s $s 1; done; "
                   "readlink /proc/1/fd/3 || echo closed"),
            "closed\n");
}

TEST_P(SandboxTest, RunsAsAnOrdinaryUserWhoOwnsTheWorkspace) {
  EXPECT_EQ(Output(ForkWith({{"file"}}), "id -u; id -un; stat -c %U file"),
            "1000\nfixrunner\nfixrunner\n");
}

TEST_P(SandboxTest, HasNoCapabilitiesAndCanGainNone) {
  EXPECT_EQ(
      Output(ForkWith(), "grep -E '^(Cap(Prm|Eff|Bnd)|NoNewPrivs)' /proc/self/status | cut -f2"),
      "0000000000000000\n0000000000000000\n0000000000000000\n1\n");
}

// With no filter these arguments give other errors.
TEST_P(SandboxTest, RefusesDangerousSystemCalls) {
  EXPECT_EQ(Output(ForkWith({Subject()}), "./subject calls"),
            "clone EPERM\nclone3 ENOSYS\nunshare EPERM\nsetns EPERM\nmount EPERM\nptrace ESRCH\n"
            "process_vm_writev EINVAL\nkeyctl EPERM\nbpf EPERM\nio_uring ENOSYS\nTIOCSTI EPERM\n"
            "TIOCSTI+high EPERM\nvsock EAFNOSUPPORT\n");
}

TEST_P(SandboxTest, TwoCommandsCanListenOnOnePort) {
  const LoopbackServer host;
  const auto listen = [&](const std::function<void()>& meanwhile) {
    const auto once_listening = [&](const std::string& output) {
      EXPECT_EQ(output, "listening\n");
      meanwhile();
      return false;
    };
    EXPECT_THAT(
        client_->Execute(Request(ForkWith({Subject()}), {"./subject", "listen", host.port()}),
                         {once_listening}),
        FailsWith(StatusCode::kCancelled, ""));
  };

  listen([&] { listen([] {}); });
}

TEST_P(SandboxTest, ReachesTheMachinesPortsOnlyIfTheOperatorAllowsIt) {
  const LoopbackServer host;
  const auto ask = [&] {
    return Run(Request(ForkWith({Subject()}), {"./subject", "ask", host.port(), "hi"}));
  };
  EXPECT_THAT(ask().err, HasSubstr("Connection refused"));

  Restart({{"LOCAL_TEST_NETWORK", "true"}});
  EXPECT_THAT(ask().out, HasSubstr("hello"));
  EXPECT_FALSE(Must(client_->Create()).offline());
}

TEST_P(SandboxTest, AnInstallGoesOutOnlyThroughTheProxyAndItsRule) {
  const LoopbackServer host;
  const std::string target = "127.0.0.1:" + host.port();
  const auto ask = [&](const std::string& port) {
    v1::ExecuteRequest request =
        Request(ForkWith({Subject()}),
                {"sh", "-c", "./subject ask " + port + " \"$0\"",
                 absl::StrCat("GET http://", target, "/ HTTP/1.1\r\nHost: ", target, "\r\n\r\n")});
    request.set_install_network(true);
    return Run(request);
  };
  const std::string proxy_port = "${http_proxy##*:}";

  EXPECT_THAT(ask(host.port()).err, HasSubstr("Connection refused"));
  const Ran refused = ask(proxy_port);
  EXPECT_THAT(refused.out, HasSubstr(" 403 "));
  EXPECT_THAT(refused.exit.refused_hosts(), ElementsAre(target));

  Restart({{"INSTALL_ALLOWED_HOSTS", target}});
  const Ran allowed = ask(proxy_port);
  EXPECT_THAT(allowed.out, HasSubstr("hello"));
  EXPECT_THAT(allowed.exit.refused_hosts(), IsEmpty());
}

RUN_IN_MODES(SandboxTest, ModesOf("sandbox"));

}  // namespace
}  // namespace fixrunner::executor
