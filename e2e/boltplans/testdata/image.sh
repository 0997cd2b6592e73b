#!/bin/sh
# Gives a lab machine the user of a cloud image, and stand-ins for PE's commands that note each call in /var/tmp/tally.
useradd --create-home --password '*' centos
cp /etc/ssh/authorized_keys/lab /etc/ssh/authorized_keys/centos
echo 'centos ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/centos
mkdir -p /opt/puppetlabs/bin
cat >/usr/local/bin/curl <<'END'
#!/bin/sh
echo 'echo agent >>/var/tmp/tally'
END
cat >/opt/puppetlabs/bin/puppet <<'END'
#!/bin/sh
echo "puppet-$1" >>/var/tmp/tally
END
cat >/opt/puppetlabs/bin/puppet-infrastructure <<'END'
#!/bin/sh
[ -e /var/tmp/replica-ready ] || { echo 'the replica has not checked in' >&2 && exit 1; }
echo "$1" >>/var/tmp/tally
END
chmod +x /usr/local/bin/curl /opt/puppetlabs/bin/*
