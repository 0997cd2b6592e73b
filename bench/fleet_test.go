package bench_test

import (
	"bufio"
	"crypto/ed25519"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// largeFleet runs a plan on more hosts than this machine could run sshd for, with the open-file
// limit that a login usually has.
func largeFleet(a *arena) {
	w := work{command: hostname.command, steps: sized(20, 2)}
	addresses := a.standIns(sized(5000, 2))
	a.growth("20 steps on stand-in hosts", "hosts", 500, func(hosts int) contender {
		inventory := fmt.Sprint(hosts, ".yaml")
		a.user.Write(inventory, "config: {ssh: {user: deploy, password: any}}\ntargets:\n"+
			lines(hosts, func(i int) string { return fmt.Sprintf("  - {name: %s, uri: %q}", alias(i), addresses[i]) }))
		c := a.starter(a.logged(a.named("| ", hosts, w.steps)), "run", a.plan("all", w), "-i", inventory)
		c.warm = hosts <= 500
		return adapted(c, func(command *exec.Cmd) {
			command.Path, command.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -S -n 1024 && exec "$@"`, "sh"}, command.Args...)
		})
	})
}

// standIns starts SSH servers in this process, and gives their addresses.
func (a *arena) standIns(count int) (addresses []string) {
	var known strings.Builder
	for i := range count {
		_, key, err := ed25519.GenerateKey(nil)
		a.must(err)
		signer, err := ssh.NewSignerFromKey(key)
		a.must(err)
		config := &ssh.ServerConfig{PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) { return nil, nil }}
		config.AddHostKey(signer)
		listener, err := net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", i/250, 1+i%250))
		a.must(err)
		a.Cleanup(func() { _ = listener.Close() })
		addresses = append(addresses, listener.Addr().String())
		known.WriteString(knownhosts.Line(addresses[i:], signer.PublicKey()) + "\n")
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go standIn(conn, config, fmt.Sprint("host", i+1))
			}
		}()
	}
	a.user.Home = a.path("home")
	a.user.Write(filepath.Join("home", ".ssh", "known_hosts"), known.String())
	return addresses
}

func standIn(conn net.Conn, config *ssh.ServerConfig, name string) {
	defer func() { _ = conn.Close() }()
	_, openings, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range openings {
		channel, requests, err := opening.Accept()
		if err != nil {
			return
		}
		go func() {
			for request := range requests {
				_ = request.Reply(true, nil)
			}
		}()
		go answerAsShell(channel, name)
	}
}

// answerAsShell runs nothing. It replies to each request of docs/internals/journal.md as a host would whose
// every command prints its name.
func answerAsShell(channel ssh.Channel, name string) {
	defer func() { _ = channel.Close() }()
	_, _ = fmt.Fprint(channel, "starter-shell is ready\n")
	var mark, reply string
	for lines := bufio.NewScanner(channel); lines.Scan(); {
		switch words := strings.Split(lines.Text(), " "); {
		case len(words) == 2 && strings.HasPrefix(words[1], "_mark="):
			mark = strings.TrimPrefix(words[1], "_mark=")
			reply = mark + " 0\n"
		case mark == "": // the shell's library
		case slices.Contains(words, "_hello;"):
			shell, journal, notices := "boot\n2-1\n/home/deploy\n/home/deploy\n0022\n", "identity\n/home/deploy/.starter-journal\n", ""
			reply = shell + reply + journal + reply + notices + reply
		case words[0] == "_start":
			end := "\x1eend " + words[3]
			reply = fmt.Sprintf("claim 1 boot 2 1 %s spool .\npid 3 1 .\nexit 0 4 5 .\nend .\n%s", words[3], reply)
			for _, output := range []string{name + "\n" + end, end} {
				reply += fmt.Sprintf("%s%s %d\n", output, mark, len(output))
			}
		case words[0] == "_look": // at a job whose reply is still on its way
			reply = strings.Repeat(reply, 3)
		case lines.Text() == "}":
			_, _ = fmt.Fprint(channel, reply)
		}
	}
}
