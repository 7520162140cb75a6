# Runs inside the new root file system.
set -eu

# A container has no devices, consoles or file systems to set up.
cd /usr/lib/systemd/system
rm -f sysinit.target.wants/systemd-tmpfiles-setup.service sockets.target.wants/*udev* sockets.target.wants/*initctl*
rm -f multi-user.target.wants/* local-fs.target.wants/* basic.target.wants/* /etc/systemd/system/*.wants/*
ln -sf /dev/null /etc/systemd/system/systemd-binfmt.service
echo ReadKMsg=no >>/etc/systemd/journald.conf
ln -sf /usr/lib/systemd/systemd /usr/sbin/init
ln -s /usr/bin/containerd /usr/local/bin/containerd
mkdir -p /etc/kubernetes/manifests /opt/cni /parts
ln -s /usr/lib/cni /opt/cni/bin

# Parts of other images. nft's libraries include the loader that the Kubernetes programs name.
ctr oci spec >/parts/oci-spec.json
cp /usr/bin/busybox /parts/busybox
ldd /usr/sbin/nft | grep -o '/[^ ]*' | xargs tar --dereference --hard-dereference -cf /parts/nft.tar /usr/sbin/nft /etc/protocols /etc/services
