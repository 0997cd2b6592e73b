package sshconfig

import (
	"cmp"
	"slices"
	"strings"

	"starter/internal/base/diag"
)

// Every keyword of OpenSSH, and of the builds of Debian, Red Hat and Apple, is in one of these lists.
// One that is in none is an error, as it is for ssh.
var (
	// These are honoured, or refused by name where their value cannot be. They take one word.
	oneWord = strings.Fields(`addressfamily batchmode bindaddress bindinterface canonicalizefallbacklocal canonicalizehostname
		canonicalizemaxdots casignaturealgorithms certificatefile ciphers connecttimeout hashknownhosts hostkeyalgorithms
		hostkeyalias hostname identitiesonly identityagent identityfile ignoreunknown kbdinteractiveauthentication kexalgorithms
		macs nohostauthenticationforlocalhost passwordauthentication port preferredauthentications proxyusefdpass
		pubkeyacceptedalgorithms pubkeyauthentication refuseconnection requiredrsasize stricthostkeychecking tag user`)
	// So are these, which take several.
	severalWords = strings.Fields(`canonicaldomains canonicalizepermittedcnames globalknownhostsfile knownhostscommand
		proxycommand proxyjump revokedhostkeys userknownhostsfile`)

	// These give ssh a further way to log in. A login that fails names those that are on.
	otherLogins = strings.Fields(`gssapiauthentication hostbasedauthentication pkcs11provider`)

	// These decide neither which machine is reached nor how it is trusted. They set up an interactive
	// session or a forwarding, tune a connection that starter keeps alive itself, or are obsolete.
	withoutEffect = strings.Fields(`addkeystoagent afstokenpassing applemultipath channeltimeout checkhostip cipher
		clearallforwardings compression compressionlevel connectionattempts controlmaster controlpath controlpersist
		dynamicforward enableescapecommandline enablesshkeysign escapechar exitonforwardfailure fallbacktorsh fingerprinthash
		forkafterauthentication forwardagent forwardx11 forwardx11timeout forwardx11trusted gatewayports globalknownhostsfile2
		gssapiclientidentity gssapidelegatecredentials gssapikexalgorithms gssapikeyexchange gssapirenewalforcesrekey
		gssapiserveridentity gssapitrustdns hostbasedacceptedalgorithms hostbasedkeytypes ipqos kbdinteractivedevices keepalive
		kerberosauthentication kerberostgtpassing localcommand localforward loglevel logverbose
		nohostauthenticationforproxycommand numberofpasswordprompts obscurekeystroketiming permitlocalcommand permitremoteopen
		protocol protocolkeepalives rekeylimit remotecommand remoteforward requesttty rhostsauthentication
		rhostsrsaauthentication rsaauthentication securitykeyprovider sendenv serveralivecountmax serveraliveinterval sessiontype
		setenv setuptimeout stdinnull streamlocalbindmask streamlocalbindunlink syslogfacility tcpkeepalive tunnel tunneldevice
		updatehostkeys useblacklistedkeys usekeychain useprivilegedport userknownhostsfile2 useroaming usersh verifyhostkeydns
		versionaddendum visualhostkey warnweakcrypto xauthlocation`)

	formerNames = map[string]string{
		"challengeresponseauthentication": "kbdinteractiveauthentication", "skeyauthentication": "kbdinteractiveauthentication",
		"tisauthentication": "kbdinteractiveauthentication", "dsaauthentication": "pubkeyauthentication",
		"identityfile2": "identityfile", "pubkeyacceptedkeytypes": "pubkeyacceptedalgorithms",
		"rsaminsize": "requiredrsasize", "smartcarddevice": "pkcs11provider",
	}
)

// set records a directive that applies to the host. The first value of a keyword wins.
func (k *keywords) set(d *directive) {
	switch key := d.keyword; {
	case slices.Contains(oneWord, key) && (len(d.arguments) > 1 || d.arguments[0] == ""):
		k.fail(d.problem("takes one word; put a value that has spaces in quotes"))
	case key == "identityfile", key == "certificatefile":
		if !slices.ContainsFunc(k.lists[key], func(earlier *directive) bool { return earlier.arguments[0] == d.arguments[0] }) {
			k.lists[key] = append(k.lists[key], d)
		}
	case key == "connecttimeout" && d.arguments[0] == "none": // ssh takes this as not set
	case key == "proxyjump" && k.values["proxycommand"] != nil, key == "proxycommand" && k.values["proxyjump"] != nil:
	case slices.Contains(oneWord, key), slices.Contains(severalWords, key), slices.Contains(otherLogins, key):
		if k.values[key] == nil {
			k.values[key] = d
		}
	case !slices.Contains(withoutEffect, key) && !matchesList(strings.ToLower(k.word("ignoreunknown")), key):
		remedy := cmp.Or(diag.DidYouMean(key, slices.Concat(oneWord, severalWords)), "correct it, or put \"IgnoreUnknown "+d.written+"\" before it")
		k.fail(d.problem("is not a keyword that starter knows; %s", remedy))
	}
}

// refuseUnsupported fails on a setting that would make ssh connect in a way that starter cannot.
func (r *resolution) refuseUnsupported(s *Settings) {
	if d := r.values["refuseconnection"]; d != nil {
		r.fail(d.problem("forbids connecting to %s: %s", r.Host, d.arguments[0]))
	}
	if d := r.values["bindinterface"]; d != nil && s.ProxyJump+s.ProxyCommand == "" {
		r.fail(d.problem("is not supported; give the interface's address with BindAddress"))
	}
	if r.flag("proxyusefdpass", false) && s.ProxyCommand != "" {
		r.fail(r.values["proxyusefdpass"].problem("is not supported; use a ProxyCommand that relays its input and output"))
	}
}
