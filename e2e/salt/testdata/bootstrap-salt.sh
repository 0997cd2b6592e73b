#!/bin/sh
# Stands in for Salt's bootstrap script. As Debian's packages may, it starts what it installs in spite of -X.
set -eu
case $* in
"-X -M -N stable 3006") daemon=salt-master commands="salt salt-key" ;;
"-X stable 3006") daemon=salt-minion commands=salt-call ;;
*) echo "unexpected arguments: $*" >&2 && exit 2 ;;
esac
echo "${INSTALLED_BY:-ssh}" >>/var/log/installs

for program in $daemon $commands; do
	cp /opt/standin "/usr/bin/$program"
done
cat >"/etc/init.d/$daemon" <<END
#!/bin/sh
### BEGIN INIT INFO
# Provides: $daemon
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
daemon() { start-stop-daemon --quiet --pidfile /run/$daemon.pid "\$@"; }
case \$1 in
start) daemon --start --oknodo --background --make-pidfile --output /var/log/$daemon --startas /usr/bin/$daemon ;;
stop) daemon --stop --oknodo --retry 30 --remove-pidfile ;;
restart) \$0 stop && \$0 start ;;
status) daemon --status ;;
esac
END
chmod +x "/etc/init.d/$daemon"
service "$daemon" start
