# shellcheck shell=bash
# What ./dev installs: Debian packages, and tools that go into build/tools. Each step does nothing
# if its work is done.

TOOLS=$PWD/build/tools
VENV=$TOOLS/venv
GRPCURL=github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.8.9

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so see to these packages yourself: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_unless_on_path PROGRAM PACKAGE...: leaves a toolchain from elsewhere alone.
install_unless_on_path() { command -v "$1" >/dev/null || install_packages "${@:2}"; }

install_product_packages() {
  install_packages g++ cmake ninja-build pkg-config ccache mold git ca-certificates bubblewrap \
    protobuf-compiler protobuf-compiler-grpc libprotobuf-dev libgrpc++-dev libabsl-dev \
    libsqlitecpp-dev libsqlite3-dev libcurl4-openssl-dev libssl-dev libzip-dev zlib1g-dev \
    libspdlog-dev libpoco-dev nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libre2-dev \
    libarchive-dev libgit2-dev libseccomp-dev libpugixml-dev prometheus-cpp-dev
  install_unless_on_path npm nodejs npm
  install_unless_on_path pip3 python3-pip
}

install_packaging_tools() { install_packages dpkg-dev file; }

# Neither its wheel nor its source archive has the text, but its conda package does.
fetch_rattler_licence() {
  local licence=build/licences/py-rattler/LICENSE scratch=$TOOLS/rattler
  [[ -f $licence ]] && return
  CHANNEL=${TOOLCHAIN_CHANNEL:-conda-forge} python3 -B build/share/fixrunner/kit/conda_client.py \
    "$scratch" install "$scratch/files" "$scratch/files" py py-rattler
  install -D -m 644 "$scratch"/packages/py-rattler-*/info/licenses/LICENSE "$licence"
  rm -rf "$scratch"
}

install_test_packages() { install_packages libgtest-dev libgmock-dev librapidcheck-dev python3; }

install_toolchains() {
  install_packages python3 python3-pip python3-venv
  install_unless_on_path go golang-go
  install_unless_on_path cargo cargo-web
  install_unless_on_path javac default-jdk-headless
  install_unless_on_path mvn maven
  install_packages make perl
}

# install_venv FOLDER REQUIREMENTS
install_venv() {
  install_packages python3 python3-venv
  cmp -s "$2" "$1/installed" && return
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2"
  cp "$2" "$1/installed"
}

install_python_tools() { install_venv "$VENV" tools/requirements.txt; }

# install_node_tools FOLDER PACKAGE...
install_node_tools() {
  local prefix=$TOOLS/$1
  [[ $(cat "$prefix/installed" 2>/dev/null) == "$*" ]] && return
  npm install --global --prefix "$prefix" --no-audit --no-fund --loglevel error "${@:2}"
  echo "$*" >"$prefix/installed"
}

# install_python_package NAME VERSION: in an environment of its own, as its users would have it.
install_python_package() {
  local venv=$TOOLS/$1
  [[ $(cat "$venv/installed" 2>/dev/null) == "$2" ]] && return
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$1==$2"
  echo "$2" >"$venv/installed"
}

# install_harbor KIT: with only what its data models import. It needs Python 3.12, which the conda
# client of a build's kit fetches where the machine's is older.
install_harbor() {
  local folder=$TOOLS/harbor python=python3 version=0.26.0
  [[ -x $folder/bin/python && $(cat "$folder/installed" 2>/dev/null) == "$version" ]] && return
  rm -rf "$folder"
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    CHANNEL=${TOOLCHAIN_CHANNEL:-conda-forge} python3 -B "$1/conda_client.py" "$folder/cache" \
      install "$folder/python" "$folder/python" "" 'python 3.12.*'
    rm -rf "$folder/cache"
    python=$folder/python/bin/python3
  fi
  "$python" -m venv "$folder"
  local install=("$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile)
  "${install[@]}" pydantic==2.14.0 packaging pathspec pyyaml semver shortuuid toml
  "${install[@]}" --no-deps "harbor==$version"
  echo "$version" >"$folder/installed"
}

install_grpcurl() {
  [[ -x $TOOLS/bin/grpcurl ]] && return
  install_unless_on_path go golang-go
  GOBIN=$TOOLS/bin go install "$GRPCURL"
}

install_image_tools() { install_packages busybox-static docker-registry skopeo umoci buildah runc; }

# make_debian_image LAYOUT
make_debian_image() {
  [[ -d $1 ]] && return
  install_packages mmdebstrap
  rm -rf "$1.new"
  umoci init --layout "$1.new"
  umoci new --image "$1.new:latest"
  mmdebstrap --quiet --variant=apt --include=git,nodejs,python3-pip,python3-pytest bookworm "$1.tar"
  umoci raw add-layer --image "$1.new:latest" "$1.tar"
  umoci config --image "$1.new:latest" --config.workingdir /testbed
  rm "$1.tar"
  mv "$1.new" "$1"
}

install_mini_swe_agent() {
  install_python_package mini-swe-agent 2.4.6
}

install_test_tools() {
  install_toolchains
  install_packages curl openssl zip
  install_image_tools
  install_unless_on_path chromium chromium
  install_python_tools
  install_node_tools tensorlake tensorlake@0.5.89
  install_python_package swebench 5.0.2
  install_node_tools managers pnpm@9.15.9 yarn@1.22.22
  install_grpcurl
  export PATH=$TOOLS/bin:$TOOLS/managers/bin:$PATH
}

install_lint_tools() {
  install_packages clang-format-19 clang-tidy-19 clang-tools-19 shellcheck
  install_python_tools
  install_node_tools lint eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0 typescript@5.9.3 \
    @types/node@20.19.25 prettier@3.6.2
  [[ -x $TOOLS/actionlint/bin/actionlint ]] ||
    micromamba create --yes --quiet -p "$TOOLS/actionlint" -c conda-forge actionlint=1.7
  export PATH=$TOOLS/lint/bin:$PATH:$TOOLS/actionlint/bin NODE_PATH=$TOOLS/lint/lib/node_modules
}

install_bench_tools() {
  install_packages python3 ripgrep socat
  install_node_tools bench @anthropic-ai/sandbox-runtime@0.0.84
  install_mini_swe_agent
}

install_root_tools() {
  install_packages mmdebstrap
  mkdir -p "$TOOLS/roots"
}

# install_go_program NAME MODULE@VERSION FOLDER: unoptimised, which makes the build shorter.
install_go_program() {
  [[ -x $TOOLS/bin/$1 ]] && return
  install_unless_on_path go golang-go
  echo "Building $1"
  CGO_ENABLED=0 go build -C "$(go mod download -json "$2" | jq -r .Dir)" \
    -gcflags=all='-N -l -dwarf=false' -ldflags='-s -w' -o "$TOOLS/bin/$1" "./$3"
}

install_kubernetes_tools() {
  install_root_tools
  install_packages buildah busybox-static jq slirp4netns
  [[ -x $TOOLS/kubernetes/bin/kubelet ]] || micromamba create --yes --quiet -p "$TOOLS/kubernetes" \
    -c conda-forge kubernetes-{server,node,client}=1.34 etcd=3.4
  install_go_program prometheus-adapter sigs.k8s.io/prometheus-adapter@v0.12.0 cmd/adapter
  install_go_program kube-router github.com/cloudnativelabs/kube-router/v2@v2.1.0 cmd/kube-router
}

install_local_model_tools() {
  local folder=$TOOLS/local-model
  [[ -x $folder/llama/bin/llama-server ]] ||
    micromamba create --yes --quiet -p "$folder/llama" -c conda-forge 'llama.cpp=9222=cpu*'
  install_venv "$folder/venv" tools/local_model/requirements.txt
  export PATH=$PATH:$folder/llama/bin
}
