#!/usr/bin/env bash
# Installs what this host lacks for `make e2e`, or says exactly what to install.
# With --if-needed it is silent and quick on a host that lacks nothing.
set -euo pipefail

packages=()
manual=()

has() { command -v "$1" >/dev/null; }
docker_works() { [[ ${HOOKPROOF_ENGINE:-docker} == docker && -n $(docker info --format '{{.ServerVersion}}' 2>/dev/null) ]]; }

as_root() {
  if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi
}

builds_from_source() {
  case ${HOOKPROOF_IMAGES:-auto} in
    source) return 0 ;;
    upstream) return 1 ;;
  esac
  has curl || return 1
  local registry=${HOOKPROOF_MIRROR:-registry-1.docker.io} scheme
  for scheme in https http; do
    case $(curl --silent --max-time 10 --output /dev/null --write-out '%{http_code}' "$scheme://${registry%%/*}/v2/") in
      200 | 401) return 1 ;;
    esac
  done
}

# podman's default limits are above what some hosts let even root set, and crun refuses the hybrid
# cgroup layout. A drop-in file spares every later run a setting in its environment.
fit_podman_to_host() {
  local file=/etc/containers/containers.conf.d/50-hookproof.conf settings='' files processes
  [[ -d /lib/modules ]] || as_root mkdir -p /lib/modules # kind mounts it
  [[ $(id -u) == 0 && ! -e $file ]] || return 0
  if ! (ulimit -n 1048576) 2>/dev/null; then
    files=$(ulimit -Hn)
    processes=$(cat /proc/sys/kernel/pid_max)
    if [[ $(ulimit -Hu) != unlimited ]] && (($(ulimit -Hu) < processes)); then processes=$(ulimit -Hu); fi
    settings+="[containers]\ndefault_ulimits = [\"nofile=$files:$files\", \"nproc=$processes:$processes\"]\n"
  fi
  if [[ ! -e /sys/fs/cgroup/cgroup.controllers ]] && has runc; then
    settings+='[engine]\nruntime = "runc"\n'
  fi
  [[ -n $settings ]] || return 0
  mkdir -p "$(dirname "$file")"
  printf '%b' "$settings" >"$file"
  echo "wrote $file"
}

# Once images are in the cache, no registry need be asked and none built.
cached=$(find "${HOOKPROOF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hookproof}/images" -name 'node*.tar' 2>/dev/null || true)
if [[ ${1:-} == --if-needed && -n $cached ]] && { docker_works || has podman; }; then
  exit 0
fi

has go || manual+=("Go 1.26 or later: https://go.dev/doc/install")
if ! docker_works && ! has podman; then
  packages+=(podman netavark aardvark-dns runc iptables uidmap)
fi
if builds_from_source; then
  has mmdebstrap || packages+=(mmdebstrap debian-archive-keyring)
  if ! has micromamba && [[ -z ${HOOKPROOF_KUBERNETES_BIN:-} ]]; then
    manual+=("micromamba; or set HOOKPROOF_KUBERNETES_BIN to a folder with the Kubernetes server binaries")
  fi
fi

if [[ ${1:-} == --if-needed ]]; then
  ((${#packages[@]} + ${#manual[@]})) || exit 0
  echo "this host lacks something, so \`make setup\` runs first"
fi

if ((${#packages[@]})); then
  if has apt-get && { [[ $(id -u) == 0 ]] || has sudo; }; then
    echo "installing ${packages[*]}"
    as_root apt-get update -qq || echo "some package lists could not be updated; trying with the rest"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
  else
    manual+=("these Debian packages, or your system's like of them: ${packages[*]}")
  fi
fi
if ! docker_works && has podman; then
  if [[ $(uname) == Linux ]]; then fit_podman_to_host; fi
  podman info >/dev/null || manual+=("a podman that works: 'podman info' fails as shown above")
fi

if ((${#manual[@]})); then
  echo "Still to install:" >&2
  printf '  - %s\n' "${manual[@]}" >&2
  exit 1
fi
echo "This host is ready."
