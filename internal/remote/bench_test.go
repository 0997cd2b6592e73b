package remote_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"starter/internal/remote"
	"starter/internal/sshtest"
)

const benchSteps = 20

// BenchmarkSteps connects to 20 hosts and runs hostname 20 times on each, under sudo.
func BenchmarkSteps(b *testing.B) {
	fleet := sshtest.Start(b, 20, sshtest.Options{})
	onAll := func(work func(*sshtest.Host) error) {
		var all errgroup.Group
		for _, machine := range fleet.Hosts {
			all.Go(func() error { return work(machine) })
		}
		must(b, all.Wait())
	}
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			onAll(func(machine *sshtest.Host) error { return bareSteps(fleet, machine) })
		}
	})
	b.Run("journal", func(b *testing.B) {
		for b.Loop() {
			pool := remote.NewPool(remote.Options{})
			onAll(func(machine *sshtest.Host) error {
				host := pool.Host(directEndpoint(fleet, machine))
				for range benchSteps {
					var output buffer
					j := job("hostname")
					j.RunAs, j.Stdout = "root", &output
					if _, err := host.Run(b.Context(), j); err != nil || output.String() != machine.Name+"\n" {
						return errors.Join(err, fmt.Errorf("printed %q", output.String()))
					}
					host.Forget(j)
				}
				return nil
			})
			must(b, pool.Close())
		}
	})
}

func directEndpoint(fleet *sshtest.Fleet, machine *sshtest.Host) remote.Endpoint {
	endpoint := endpointOf(fleet, machine)
	endpoint.Port = machine.DirectPort
	return endpoint
}

// bareSteps is the least that SSH allows: one sudo shell, and no journal or exit codes.
func bareSteps(fleet *sshtest.Fleet, machine *sshtest.Host) error {
	client, err := ssh.Dial("tcp", fmt.Sprintf("%s:%d", machine.Address, machine.DirectPort), &ssh.ClientConfig{
		User: sshtest.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(fleet.Signer)}, HostKeyCallback: ssh.FixedHostKey(machine.HostKey()),
	})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	input, _ := session.StdinPipe()
	output, _ := session.StdoutPipe()
	err = session.Start("sudo sh")
	for i, lines := 0, bufio.NewReader(output); i < benchSteps && err == nil; i++ {
		if _, err = fmt.Fprintln(input, "hostname"); err == nil {
			_, err = lines.ReadString('\n')
		}
	}
	return err
}

// BenchmarkUpload connects, reads 1,000 files (4 MB in all) and sends them to one host.
func BenchmarkUpload(b *testing.B) {
	fleet, dir := sshtest.Start(b, 1, sshtest.Options{}), b.TempDir()
	for i := range 1000 {
		must(b, os.MkdirAll(fmt.Sprint(dir, "/", i%20), 0o755))
		must(b, os.WriteFile(fmt.Sprint(dir, "/", i%20, "/", i), allBytes(16), 0o644))
	}
	send := func(destination string) {
		pool := remote.NewPool(remote.Options{})
		_, err := pool.Host(directEndpoint(fleet, fleet.Hosts[0])).Upload(b.Context(), "", local(b, dir), remote.Placement{Destination: destination})
		must(b, errors.Join(err, pool.Close()))
	}
	b.Run("new", func(b *testing.B) {
		for b.Loop() {
			send(job("").Key)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		send("same")
		for b.Loop() {
			send("same")
		}
	})
}
