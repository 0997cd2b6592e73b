package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"starter/internal/engine"
	"starter/internal/inventory"
	"starter/internal/report"
)

// terminal asks the person who started the command. It asks one thing at a time.
type terminal struct {
	mu    sync.Mutex
	input *bufio.Reader
	// pause keeps the view of the run off the screen while something is asked.
	pause func(ask func())
}

// findOperator returns nil if there is no terminal to ask on.
func findOperator() *terminal {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !report.IsTerminal(os.Stderr) {
		return nil
	}
	return &terminal{input: bufio.NewReader(os.Stdin), pause: func(ask func()) { ask() }}
}

func (t *terminal) orNobody() engine.Operator {
	if t == nil {
		return nil
	}
	return t
}

func (t *terminal) hooks() (hooks inventory.Hooks) {
	if t != nil {
		hooks.Prompt = t.Secret
	}
	return hooks
}

func (t *terminal) shareWith(follower *report.Follower) {
	if t != nil {
		t.pause = follower.Pause
	}
}

// line shows a prompt and returns the answer, or gives up when ctx ends.
func (t *terminal) line(ctx context.Context, prompt string, read func() (string, error)) (answer string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pause(func() {
		if err = ctx.Err(); err != nil {
			return
		}
		before, _ := term.GetState(int(os.Stdin.Fd())) // it is a terminal
		fmt.Fprint(os.Stderr, report.Clean(prompt))
		type typed struct {
			text string
			err  error
		}
		lines := make(chan typed, 1)
		go func() {
			text, err := read()
			lines <- typed{text, err}
		}()
		select {
		case got := <-lines:
			answer, err = got.text, got.err
		case <-ctx.Done():
			fmt.Fprintln(os.Stderr)
			err = errors.Join(ctx.Err(), term.Restore(int(os.Stdin.Fd()), before))
		}
	})
	return answer, err
}

// Confirm implements engine.Operator.
func (t *terminal) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := t.line(ctx, question+" [y/N] ", func() (string, error) { return t.input.ReadString('\n') })
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))), err
}

// Ask implements engine.Operator.
func (t *terminal) Ask(ctx context.Context, prompt string) (string, error) {
	answer, err := t.line(ctx, prompt+": ", func() (string, error) { return t.input.ReadString('\n') })
	return strings.TrimRight(answer, "\r\n"), err
}

// Secret implements engine.Operator.
func (t *terminal) Secret(ctx context.Context, prompt string) (string, error) {
	return t.line(ctx, prompt+": ", func() (string, error) {
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
		return string(typed), err
	})
}
