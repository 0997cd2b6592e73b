package apply_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestModulesDataAndVariablesReachTheCatalog(t *testing.T) {
	s := withPuppet(t)
	elsewhere := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(elsewhere, "Debian.yaml"), []byte("family: absolute\r\n"), 0o600))
	s.inventory("vars: {tier: gold, colour: inventory, kernel: var}\nfacts: {role: web/front, kernel: inventory}")
	s.Write("conf/hiera.yaml", `
version: 5
defaults: {datadir: ../data}
hierarchy:
  - {name: node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: role, paths: ["roles/%{facts.role}.yaml"]}
  - {name: family, datadir: `+elsewhere+`, glob: "%{facts.os.family}.y*ml"}
  - name: secrets
    lookup_key: eyaml_lookup_key
    path: secrets.eyaml
    options: {pkcs7_private_key: ../keys/private_key.pkcs7.pem, pkcs7_public_key: ../keys/public_key.pkcs7.pem}
`)
	s.Write("data/nodes/Node-1.example.yaml", "node: mine\n")
	s.Write("data/roles/web/front.yaml", "role: front\n")
	s.Write("data/secrets.eyaml", "unused: ENC[GPG,AAAA]\npassword: "+s.encrypt("correct-horse"))
	s.Write("first/system/manifests/init.pp", `class system (String $from) {
		file { '/srv/tree': source => 'puppet:///modules/system/tree', recurse => true }
	}`)
	s.Write("first/system/hiera.yaml", "version: 5\n")
	s.Write("first/system/data/common.yaml", "system::from: module-layer\n")
	s.Write("first/system/files/tree/ünï code", "real\n")
	require.NoError(t, os.Symlink("ünï code", filepath.Join(s.Dir, "first/system/files/tree/link")))
	require.NoError(t, os.Symlink("/nowhere", filepath.Join(s.Dir, "first/system/files/tree/dangling")))
	s.Write("second/system/manifests/init.pp", "class system { fail('shadowed') }")
	s.Write("second/probe/lib/facter/custom.rb", "Facter.add(:custom) { setcode { puts 'stray'; 'ruby' } }")
	s.Write("second/probe/facts.d/external.sh", "#!/bin/sh\necho external=shell\n")
	s.Write("second/unused/manifests/init.pp", "class unused { Host <<| |>> }")
	s.Write("site.pp", "\ufeff"+strings.ReplaceAll(`include system
		if $settings::storeconfigs { Host <<| |>> }
		$all = [$trusted['certname'], lookup('node'), lookup('role'), lookup('family'), $system::from, lookup('password'),
			$::tier, $colour, $name, $kernel, $facts['custom'], $facts['external'], $ports[1] + 1]
		file { '/srv/out': content => $all.join('|') }
		notify { "the password is ${lookup('password')}": noop => true }
	`, "\n", "\r\n"))
	s.Write("plan.yaml", `
starter: 1
x-apply: &apply
  apply: site.pp
  targets: node
  modulepath: [first, second]
  hiera_config: conf/hiera.yaml
  vars: {colour: "it's ${red} \\", name: plan, ports: [80, 442]}
steps:
  - {name: first, <<: *apply}
  - {name: second, <<: *apply}
return: ${{ [steps.first.changed, steps.second.changed, steps.second.pending, steps.first.value.report.status == 'changed'] }}
`)
	outcome := s.Run("run", ".", "--format", "json").Exits(0, "the password is [sensitive]")
	var flags []bool
	require.NoError(t, json.Unmarshal(outcome.Document().Result, &flags))
	if !flags[0] || flags[1] || !flags[2] || !flags[3] {
		t.Errorf("changed, changed again, pending, the report's status: %v", flags)
	}
	if strings.Contains(outcome.String(), "correct-horse") {
		t.Errorf("an eyaml value was shown: %v", outcome)
	}
	s.expect("cat /srv/out", `Node-1.example|mine|front|absolute|module-layer|correct-horse|gold|it's ${red} \|plan|Linux|ruby|shell|443`)
	s.expect("readlink /srv/tree/link /srv/tree/dangling; cat /srv/tree/link", "ünï code\n/nowhere\nreal")
	s.leavesNothing("correct-horse", "ENC[", "PRIVATE KEY", "module-layer", "role: front", "${red}")
}

func TestOnlyWhatChangedIsSentAndAppliesMayOverlap(t *testing.T) {
	s := withPuppet(t)
	for _, folder := range []string{"old", "new"} {
		s.Write(folder+"/app/files/shared", "the same in both")
		s.Write(folder+"/app/files/version", folder)
	}
	// Each apply waits for the other before it reads its module's file.
	s.Write("site.pp", `exec { "touch /run/${me}; until [ -e /run/old -a -e /run/new ]; do sleep 0.1; done": provider => shell }
		-> file { "/srv/${me}": source => 'puppet:///modules/app/version' }`)
	s.Write("plan.yaml", `
starter: 1
steps:
  - {apply: site.pp, targets: node, for_each: [old, new], modulepath: "${{ item }}", vars: {me: "${{ item }}"}}
`)
	s.Run("run", ".").Exits(0)
	s.expect("cat /srv/old /srv/new; stat -c ' %a' /root/.starter-modules", "oldnew 700")

	// What is sent again gets a new inode. Links keep the old numbers from being reused.
	const sent = "find /root/.starter-modules -type f -links 1 | wc -l; cp -alf /root/.starter-modules /root/seen"
	s.host(sent)
	s.Write("again.yaml", "starter: 1\nsteps: [{apply: site.pp, targets: node, modulepath: new, vars: {me: new}}]")
	s.Write("new/app/files/version", "newer")
	s.Run("run", "again.yaml").Exits(0)
	s.expect("cat /srv/new; echo; "+sent, "newer\n2") // the file, and its module's listing

	s.host("rm /srv/new; cd /root/.starter-modules; : >$(printf newer | sha256sum | cut -c1-64); touch -d '8 days ago' $(printf old | sha256sum | cut -c1-64)")
	s.Run("run", "again.yaml").Exits(0)
	s.expect("cat /srv/new; echo; grep -lx old /root/.starter-modules/* | wc -l", "newer\n0")
}

func TestTheShippedExample(t *testing.T) {
	s := withPuppet(t)
	s.Run("init", "masterless").Exits(0)
	s.Run("run", "masterless", "targets=node", "-i", "inventory.yaml").Exits(3, "Change Node-1.example?")
	s.Run("logs", "--step", "rehearse").Exits(0, "+Managed by Puppet.")
	s.Run("approve").Exits(0)
	s.expect("cat /etc/motd", "Node-1.example\nManaged by Puppet. Local changes are overwritten.")
}
