package bolt_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/soak"
)

// offerDemo puts three versions of a package in the host's repository, and leaves apt's lists stale.
// Its script leaves a daemon behind that keeps apt's output open.
const offerDemo = `cd /srv/packages
for version in 1:1.2-1 1:1.20-1 1:2.0-1; do
	mkdir -p /tmp/demo/DEBIAN
	printf 'Package: demo\nVersion: %s\nArchitecture: all\nProvides: virtual\nMaintainer: x\nDescription: x\n' $version >/tmp/demo/DEBIAN/control
	printf '#!/bin/sh\nsleep 9999 &\n[ ! -e /run/crash ] || { rm /run/crash; kill -KILL $PPID; }\n' | install /dev/stdin /tmp/demo/DEBIAN/postinst
	dpkg-deb -b /tmp/demo demo_${version#*:}.deb >/dev/null
done
apt-ftparchive packages . >Packages`

func TestPackagesWithApt(t *testing.T) {
	m := newMachine(t, taskPackages)
	m.host(offerDemo)
	const version = "dpkg-query -W -f '${Version}' demo"
	assert.Equal(t,
		"x----x-", m.changes("package: [demo, sudo], version: '${{ null }}'", "package: demo", "package: virtual", "package: demo, state: latest", "package: []",
			"package: demo, version: 1.2", "package: demo, version: '1:1.2-1'"))

	assert.Equal(t, "-?-xxxx-", m.FindingsOn("host1", "package: demo", "package: sudo, state: latest", "package: demo, version: 1.2", "package: demo, version: 2.0",
		"package: demo, state: latest", "package: demo, state: absent", "package: [demo, unheard-of]", "package: unheard-of, state: absent"))
	assert.Equal(t, "1:1.2-1", m.host(version))
	assert.Equal(t, `{"latest":"1:2.0-1","status":"out of date","version":"1:1.2-1"}`, m.task(0, "package action=status name=demo").Text())
	assert.Equal(t, `{"old_version":"1:1.2-1","version":"1:2.0-1"}`, m.task(0, "package action=upgrade name=demo").Text())
	assert.Equal(t, `{"status":"present","version":"1:2.0-1"}`, m.task(0, "package action=install name=demo").Text())
	assert.Equal(t, `{"status":"uninstalled"}`, m.task(0, "package action=uninstall name=demo").Text())
	const file = "package: /srv/packages/demo_1.20-1.deb"
	assert.Equal(t, "-x-x", m.changes("package: [demo, unheard-of], state: absent", file, file, "package: demo, state: absent"))

	for step, want := range map[string]string{
		"package: dem.":             "Unable to locate package dem.",
		"package: sudo-":            `"sudo-" cannot name a package`,
		"package: demo, version: 9": "Version '9' for 'demo' was not found",
		file + ", state: absent":    "to remove a package, give its name",
	} {
		m.WriteSteps("host1", step)
		m.Run("run", "plan.yaml").Exits(1, want)
	}
	m.Run("task", "run", "package", "action=install", "name=demo", "-t", "host1").Exits(1, "it ran as lab, not root")

	m.host("touch /run/crash")
	m.WriteSteps("host1", "package: demo")
	m.Run("run", "plan.yaml").Exits(1, "cannot install demo")
	m.Run("resume").Exits(0)
	assert.Equal(t, "1:2.0-1", m.host("dpkg --audit; "+version))
}

func TestLatestFailsOnlyIfThePackagesOwnRepositoryIsDown(t *testing.T) {
	m := newMachine(t, taskPackages)
	m.host(offerDemo + `
		mv /srv/packages /srv/mirror
		printf 'deb [trusted=yes] copy:/srv/%s ./\n' mirror gone >/etc/apt/sources.list`)
	assert.Equal(t, "x-", m.changes("package: demo, state: latest", "package: demo, state: latest"))
	m.host("rm -r /srv/mirror")
	m.WriteSteps("host1", "package: demo, state: latest")
	m.Run("run", "plan.yaml").Exits(1, "this repository could not be read: copy:/srv/mirror")
}

func TestPuppetIsInstalledFromAMirrorOfItsMakersRepository(t *testing.T) {
	m := newMachine(t, taskPackages)
	m.host(`mkdir -p /srv/mirror /tmp/release/etc/apt/sources.list.d && cd /srv/mirror
		pack() {
			mkdir -p /tmp/$1/DEBIAN
			printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: x\nDescription: x\n' $1 $2 >/tmp/$1/DEBIAN/control
			dpkg-deb -b /tmp/$1 $3 >/dev/null
		}
		pack puppet-agent 8.1.0-1trixie old.deb && pack puppet-agent 8.100.0-1trixie new.deb
		pack openvox-agent 8.20.0-1+debian13 vox-old.deb && pack openvox-agent 8.23.1-1+debian13 vox-new.deb
		apt-ftparchive packages . >Packages
		echo 'deb [trusted=yes] file:/srv/mirror ./' >/tmp/release/etc/apt/sources.list.d/puppet.list
		pack release 1 puppet8-release-trixie.deb && pack release 1 openvox8-release-debian13.deb`)
	const install = "puppet_agent::install retry=0 apt_source=file:///srv/mirror "
	assert.Equal(t, "Installed puppet-agent 8.1.0-1trixie\n", m.task(0, install+"version=8.1.0").Get("_output").Str())
	assert.Equal(t, "Installed puppet-agent 8.100.0-1trixie\n", m.task(0, install+"version=latest collection=puppetcore8 password=open-sesame").Get("_output").Str())
	assert.Equal(t, "600\npassword open-sesame", m.host("cd /etc/apt/auth.conf.d; stat -c %a *; tail -n 1 *"))

	// A host that has OpenVox stays with it.
	m.host("dpkg --purge puppet-agent; rm /srv/mirror/puppet8-release-trixie.deb")
	assert.Equal(t, "Installed openvox-agent 8.20.0-1+debian13\n", m.task(0, install+"version=8.20.0 collection=openvox8").Get("_output").Str())
	assert.Equal(t, "Installed openvox-agent 8.23.1-1+debian13\n", m.task(0, install+"version=latest").Get("_output").Str())
}

func TestAptsLockIsWaitedFor(t *testing.T) {
	m := newMachine(t, taskPackages)
	m.host(offerDemo + `
		apt-get update -o APT::Update::Pre-Invoke::='touch /run/held; until [ -e /run/go ]; do sleep 0.1; done' >/dev/null 2>&1 &
		until [ -e /run/held ]; do sleep 0.1; done`)
	m.WriteSteps("host1", "package: demo")
	run := m.Start("run", "plan.yaml")
	clitest.Eventually(t, "the step waits", func() bool { return m.lab.Command("host1", "sleep 0.5; pgrep -f -x 'sleep 2'").Run() == nil })
	m.host("touch /run/go")
	run.Wait().Exits(0)
}

func TestServicesWithSysVInit(t *testing.T) {
	m := newMachine(t, taskPackages)
	m.host("printf '#!/bin/sh\n# the site has its own\n' | install /dev/stdin /usr/sbin/policy-rc.d")
	assert.Equal(t,

		"-x-x-xx-x", m.changes("service: apache2, state: stopped, enabled: false", "package: apache2, start_services: false", "service: apache2, state: stopped",
			"service: apache2, state: reloaded", "service: apache2, enabled: true, state: started", "service: apache2.service, state: restarted",
			"service: apache2, enabled: false", "service: apache2, enabled: false", "command: curl -fsS http://localhost/"))

	assert.Equal(t, "-xx-?x", m.FindingsOn("host1", "service: apache2", "service: apache2, state: stopped", "service: apache2, enabled: true",
		"service: apache2, enabled: false", "service: apache2, state: restarted", "service: apache3"))
	assert.Equal(t, "# the site has its own\n0", m.host("tail -n 1 /usr/sbin/policy-rc.d*; grep -c PT_ /proc/$(cat /run/apache2/apache2.pid)/environ || :"))
	for _, call := range [][2]string{
		{"status", `{"enabled":"false","status":"running"}`}, {"start", `{"status":"in_sync"}`}, {"enable", `{"status":"enabled"}`},
		{"stop", `{"status":"stopped"}`}, {"status", `{"enabled":"true","status":"stopped"}`},
	} {
		assert.Equal(t, call[1], m.task(0, "service name=apache2 action="+call[0]).Text())
	}
	m.host("echo Nonsense >>/etc/apache2/apache2.conf")
	m.host(`printf '#!/bin/sh\n[ $1 != status ]\n' | install /dev/stdin /etc/init.d/idle`)
	for name, want := range map[string]string{
		"apache2": "Invalid command 'Nonsense'", "apache3": "there is no service apache3", "idle": "idle is not running after the start",
	} {
		m.WriteSteps("host1", "service: "+name)
		assert.NotContains(t, m.Run("run", "plan.yaml").Exits(1, want).String(), "_error")
	}
}

func TestDnfZypperAndOpenRC(t *testing.T) {
	soak.Only(t, "it needs an image of its own")
	m := newMachine(t, []string{"createrepo-c", "dnf", "openrc", "rpm", "zypper"})
	m.changes("package: [createrepo-c, dnf, openrc, rpm, zypper], start_services: false")
	m.host(`install /dev/stdin /usr/local/bin/publish <<-'END'
			#!/bin/sh -e
			printf 'Name: %s\nEpoch: 1\nVersion: %s\nRelease: 1\nSummary: x\nLicense: x\nBuildArch: noarch\n%%description\n%%files\n' $1 $2 >/tmp/spec
			rpmbuild --quiet -bb --define '_rpmdir /srv/rpms' /tmp/spec
			createrepo_c -q /srv/rpms
		END
		publish base 1; publish demo 1.2; publish demo 2.0
		setsid -f python3 -m http.server --bind 127.0.0.1 --directory /srv 8000 >/dev/null 2>&1
		curl --silent --retry 30 --retry-connrefused http://127.0.0.1:8000/ >/dev/null
		mkdir -p /etc/yum.repos.d /etc/zypp/repos.d /etc/dnf/vars /etc/rpm
		printf '[%s]\nbaseurl=http://127.0.0.1:8000/%s\ngpgcheck=0\nenabled=1\nskip_if_unavailable=1\n' demo rpms gone gone |
			tee /etc/yum.repos.d/demo.repo >/etc/zypp/repos.d/demo.repo
		echo 13 >/etc/dnf/vars/releasever
		echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
		rpm -i /srv/rpms/noarch/base* 2>/dev/null # zypper cannot read an empty database
		mv /usr/bin/apt-get /root`)
	// The repository `gone` is down throughout, so zypper ends each install with status 106.
	const latest = "package: demo, state: latest"
	newest := 2
	for _, manager := range []string{"dnf", "zypper"} {
		assert.Equal(t, "x--x-", m.changes("package: demo", "package: demo", latest, "package: demo, version: 1.2", "package: demo, version: 1.2"), manager)
		assert.Equal(t, fmt.Sprintf(`{"latest":"1:%d.0-1","status":"out of date","version":"1:1.2-1"}`, newest), m.task(0, "package action=status name=demo").Text())
		assert.Equal(t, "-x", m.FindingsOn("host1", "package: demo", latest), manager)
		newest++
		assert.Equal(t, "xxx", m.changes(latest, fmt.Sprintf("command: publish demo %d.0", newest), latest), manager)
		assert.Equal(t, fmt.Sprint(newest, ".0"), m.host("rpm -q --qf '%{VERSION}' demo; mv /srv/rpms /srv/away"), manager)

		m.WriteSteps("host1", latest)
		m.Run("run", "plan.yaml").Exits(1, "this repository could not be read: demo")
		m.host("mv /srv/away /srv/rpms")
		assert.Equal(t, "x-", m.changes("package: demo, state: absent", "package: demo, state: absent"), manager)
		m.task(1, "package action=install name=unheard-of")
		m.host("rm /usr/bin/" + manager)
	}

	m.host(`mkdir -p /run/openrc; echo default >/run/openrc/softlevel
		printf '#!/sbin/openrc-run\ncommand=/bin/sleep command_args=1000 command_background=yes pidfile=/run/app.pid\n' | install /dev/stdin /etc/init.d/app`)
	const up, down = "service: app, state: started, enabled: true", "service: app, state: stopped, enabled: false"
	const runs, crash = `command: 'pgrep -f "sleep 1000$" && ls /etc/runlevels/default/app'`, `command: 'kill $(cat /run/app.pid); while rc-service app status; do sleep 0.1; done'`
	assert.Equal(t, "x-xxxxxx-", m.changes(up, up, "service: app, state: restarted", runs, crash, up, runs, down, down))
}
