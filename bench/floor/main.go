// Command floor is the least that running commands over SSH can cost: one connection and one shell
// for each host, with no engine, journal or exit codes. Each command must print one line.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"golang.org/x/sync/errgroup"
)

var (
	user    = flag.String("user", "", "who logs in")
	keyFile = flag.String("key", "", "the private key")
	known   = flag.String("known-hosts", "", "the hosts' keys")
	command = flag.String("command", "hostname", "what to run")
	steps   = flag.Int("steps", 1, "how often, one after another")
	sudo    = flag.Bool("sudo", false, "run it as root")
)

func main() {
	flag.Parse()
	if err := runOnAll(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func runOnAll(addresses []string) error {
	key, err := os.ReadFile(*keyFile)
	if err != nil {
		return err
	}
	signer, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return err
	}
	verify, err := knownhosts.New(*known)
	if err != nil {
		return err
	}
	config := &ssh.ClientConfig{User: *user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: verify}
	var hosts errgroup.Group
	for _, address := range addresses {
		hosts.Go(func() error { return runOn(address, config) })
	}
	return hosts.Wait()
}

func runOn(address string, config *ssh.ClientConfig) error {
	client, err := ssh.Dial("tcp", address, config)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	if *steps == 1 && !*sudo {
		session.Stdout = os.Stdout
		return session.Run(*command)
	}
	input, _ := session.StdinPipe() // these fail only after Start
	output, _ := session.StdoutPipe()
	shell := "exec sh"
	if *sudo {
		shell = "exec sudo sh"
	}
	if err := session.Start(shell); err != nil {
		return err
	}
	lines := bufio.NewReader(output)
	for range *steps {
		if _, err := fmt.Fprintln(input, *command); err != nil {
			return err
		}
		line, err := lines.ReadString('\n')
		if err != nil {
			return err
		}
		fmt.Print(line)
	}
	return nil
}
