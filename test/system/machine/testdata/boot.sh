#!/usr/bin/env bash
# Boots systemd on a throw-away copy of this machine's root file system. It must
# be the first process of new mount, PID, network, UTS and IPC namespaces.
set -euo pipefail
[[ $$ -eq 1 ]] || { echo "Only the tests run this, in namespaces of their own." >&2 && exit 1; }
readonly scratch=$1 cgroup=$2 repository=$3 dist=$4 programs=$5

if [[ $# -eq 5 ]]; then
  echo 0 >"$cgroup/cgroup.procs"
  exec unshare --mount --propagation private --cgroup "$0" "$@" again
fi

# Every write lands in memory.
mount -t tmpfs tmpfs "$scratch"
mkdir "$scratch"/{upper,work,root}
mount -t overlay overlay -o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work" "$scratch/root"
cd "$scratch/root"

# Hide whatever the host has there: no service of its own may start.
for folder in run tmp dev root src opt etc/{kubernetes,containerd,cni,systemd/system} usr/lib/systemd/system var/lib/{containerd,kubelet} var/log; do
  mkdir -p "$folder"
  mount -t tmpfs -o mode=755 tmpfs "$folder"
done
cp "$repository"/test/system/machine/testdata/units/* usr/lib/systemd/system
cp -R "$repository"/{build,docs} "$repository/test/system/machine/testdata" src
mkdir src/dist
mount --bind -o ro "$dist" src/dist
mount --bind -o ro "$programs" usr/local/bin

for device in null zero full random urandom tty; do
  cp -a "/dev/$device" dev
done
ln -s null dev/kmsg # the kubelet opens it
ln -s /proc/self/fd dev/fd
touch dev/console
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx

mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t proc proc proc
mount --bind proc/sys/net proc/sys/net
mount --rbind proc/sys proc/sys
mount -o remount,bind,ro proc/sys
# The kubelet insists on setting these, which no namespace covers.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
  echo 0 >"run/${setting##*/}"
  mount --bind "run/${setting##*/}" "proc/sys/$setting"
done

pivot_root . .
umount --lazy .
cd /

rm -f /etc/{hostname,hosts,resolv.conf}
echo cp-1 >/etc/hostname
echo 127.0.0.1 localhost cp-1 >/etc/hosts
touch /etc/resolv.conf
printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' >/etc/systemd/journald.conf

# The default route leads nowhere: this namespace has no link to any other.
ip link set lo up
ip link add eth0 type veth peer name unplugged
ip address add 192.0.2.1/24 dev eth0
ip link set unplugged up
ip link set eth0 up
ip route add default dev eth0

exec setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio,-syslog,-audit_control \
  env -i container=reeve-test SYSTEMD_GENERATOR_PATH=/nonexistent /lib/systemd/systemd --unit=multi-user.target
