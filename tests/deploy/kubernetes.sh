#!/usr/bin/env bash
# kubernetes.sh DEB [SEED]: runs deploy/kubernetes, with that package in its image, on a cluster of
# one node. The node is a throwaway Debian with a network and cgroups of its own.
set -euo pipefail
source tests/deploy/roots.sh

# make_images DEB FOLDER ARCHIVES: the Dockerfile's last stage, with the package in place of the
# stage that compiles, and the image that holds a pod's namespaces.
make_images() {
  local buildah=(buildah --root "$2/storage" --runroot "$2/run" --storage-driver overlay)
  local build=("${buildah[@]}" build --quiet --isolation chroot --pull-never)
  install -D -m 644 -t "$2/build/usr/src/fixrunner/build" "$1"
  "${buildah[@]}" add --quiet "$("${buildah[@]}" from --name base scratch)" "$3/pod.tar" /
  "${buildah[@]}" config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin base
  "${buildah[@]}" commit --quiet --rm base localhost/base
  "${build[@]}" --file deploy/Dockerfile --build-arg BASE_IMAGE=localhost/base \
    --build-context "build=$2/build" --tag "oci-archive:$2/fixrunner.tar:localhost/fixrunner:0" .
  cp /bin/busybox "$2/build/"
  printf '%s\n' 'FROM scratch' 'COPY busybox /' 'ENTRYPOINT ["/busybox", "sleep", "inf"]' |
    "${build[@]}" --file - --tag "oci-archive:$2/pause.tar:localhost/pause:0" "$2/build"
}

# fill ROOT IMAGES
fill() {
  install -D -t "$1/usr/local/bin" build/tools/bin/{prometheus-adapter,kube-router} /bin/busybox \
    build/tools/kubernetes/bin/{etcd,kube{adm,ctl,let,-apiserver,-controller-manager,-proxy,-scheduler}}
  mkdir "$1/check"
  cp --recursive --parents .env.example deploy/kubernetes tests/deploy "$1/check"
  mv "$2"/*.tar "$1/check"
}

# make_cgroups NAME: one in each hierarchy, listed as `MOUNT FOLDER`. Version 1 lets it be inside
# ours, and so under our limits.
make_cgroups() {
  local mount parent file
  for mount in $(findmnt --raw --noheadings --types cgroup,cgroup2 --output TARGET); do
    parent=$mount
    [[ $mount == /sys/fs/cgroup ]] ||
      parent=$(dirname "$(grep -rlsx --include=cgroup.procs $$ "$mount")")
    mkdir "$parent/$1"
    if [[ -f $parent/$1/cpuset.mem_exclusive ]]; then
      for file in cpuset.{cpus,mems}; do cat "$parent/$file" >"$parent/$1/$file"; done
      echo 1 >"$parent/$1/cgroup.clone_children"
    fi
    echo "$mount $parent/$1"
  done
}

# in_node ROOT COMMAND...: the kubelet removes cgroups that it does not know, so it is shown only
# those that ROOT.cgroups lists.
in_node() {
  local mount folder
  mount -t tmpfs tmpfs "$1/sys/fs/cgroup"
  while read -r mount folder; do
    mount --bind --mkdir "$folder" "$1$mount"
    echo $$ >"$folder/cgroup.procs"
  done <"$1.cgroups"
  exec unshare --cgroup bash -euc "$(declare -f enter); enter \"\$@\"" - "$@"
}

# Debian 13's containerd is too old for pods in user namespaces.
bootstrap node forky --include=containerd,runc,containernetworking-plugins,iptables,ipset \
  --include=conntrack,iproute2,mount,dnsmasq-base,prometheus,ca-certificates,curl,jq,zip
# With what the Dockerfile would first install.
bootstrap pod bookworm --include=ca-certificates,curl,git,nodejs,npm,python3-pip,python3-venv,tini
make_scratch kubernetes
echo "Building the image"
isolated make_images "$1" "$scratch/images" "$ARCHIVES" >/dev/null
unpack node "$scratch/root"
fill "$scratch/root" "$scratch/images"
make_cgroups "$cgroup" >"$scratch/root.cgroups"
isolated with_own_network in_node "$scratch/root" \
  bash /check/tests/deploy/kubernetes/inside.sh "${2:-$RANDOM}"
echo "The cluster works. That took $SECONDS s."
