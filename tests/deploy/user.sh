# shellcheck shell=bash
# For a script that is root in a throwaway Debian, which has an ordinary account named `user`.

apt_install() {
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

as_user() { runuser --user user -- env --chdir /home/user "$@"; }

# Sets GATEWAY. The network is the machine's, where the usual ports may be taken.
serve_as_user() {
  local port
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => {
    console.log(String(s.address().port)); s.close(); })')
  export GATEWAY=http://127.0.0.1:$port
  as_user fixrunner serve --port "$port" --grpc-listen 127.0.0.1:0 --log-level warn &
  await "the gateway" rest /ready
}
