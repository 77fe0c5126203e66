#!/usr/bin/env bash
# fresh_root.sh ROOT COMMAND: runs COMMAND in a copy of the tracked files, in a minimal Debian 12.
# The first call makes ROOT. It gets Debian's suites, mirrors and proxy from this machine's apt, so
# clang-22 is there only if those suites have it. Debian 12 has it in bookworm-security.
set -euo pipefail
if (($$ != 1)); then
  # Every mount and process ends with these namespaces.
  exec unshare --mount --pid --fork --kill-child bash "$0" "$@"
fi
root=$1
project=$(dirname "$0")/../../..

if [[ ! -d $root ]]; then
  # shellcheck disable=SC2016 # apt fills these in.
  sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' 'Origin: Debian' 'Component: main' | sort -u)
  mirror=$(awk '$3 ~ /^(bookworm|oldstable)$/ { print $2; exit }' <<< "$sources")
  eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
  export http_proxy https_proxy
  debootstrap --variant=minbase bookworm "$root" "${mirror:?apt has no lists for Debian 12}" >&2
  echo "$sources" > "$root/etc/apt/sources.list"
  apt-config dump | sed -nE '/^Acquire::(https?::Proxy|Check-)/Ip' > "$root/etc/apt/apt.conf.d/host"
  cp /etc/hosts "$root/etc"
  mkdir "$root/gridfold"
  git -C "$project" ls-files -z | tar -C "$project" --null -T - -c | tar -C "$root/gridfold" -x
fi
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin ${http_proxy:+"http_proxy=$http_proxy"} \
  ${https_proxy:+"https_proxy=$https_proxy"} chroot "$root" bash -ec "cd /gridfold; $2"
