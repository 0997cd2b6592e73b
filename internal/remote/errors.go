package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

var errClosed = errors.New("the connections of this run are closed")

// A transientError may pass by itself. It does not unwrap, so that a lost link is never taken for
// the io.EOF of a complete stream.
type transientError struct {
	error
	// whileBooting marks a refusal, which passes only on a machine that is still being set up.
	whileBooting bool
}

func unreachable(err error) error { return transientError{error: err} }
func refused(err error) error     { return transientError{error: err, whileBooting: true} }

// Retryable reports whether trying again later may help. A refused login or sudo counts only on a
// new machine, where keys and rules arrive some time after sshd starts.
func Retryable(err error, newMachine bool) bool {
	var transient transientError
	return errors.As(err, &transient) && (newMachine || !transient.whileBooting)
}

// persist repeats work that is safe to repeat for as long as the host is unreachable, up to the
// pool's patience. The work calls reached whenever the host has answered, which renews the patience.
func (h *Host) persist(ctx context.Context, notice func(string), work func(reached func()) error) error {
	var lostAt time.Time
	for {
		err := work(func() { lostAt = time.Time{} })
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case !Retryable(err, false):
			return err
		case lostAt.IsZero():
			lostAt = time.Now()
			if notice != nil {
				notice("connection lost, reconnecting: " + err.Error())
			}
		case time.Since(lostAt) > h.pool.options.Patience:
			return fmt.Errorf("no contact for %s: %w", h.pool.options.Patience, err)
		}
		// sshd penalises clients that knock too often.
		if err := sleep(ctx, min(20*time.Millisecond+time.Since(lostAt)/2, 5*time.Second)); err != nil {
			return err
		}
	}
}

// excerpt makes the end of what a host said fit for one line of an error.
func excerpt(said string) string {
	const limit = 600
	text := strings.Join(strings.FieldsFunc(strings.TrimSpace(said), func(r rune) bool { return r == '\n' || r == '\r' }), "; ")
	if len(text) > limit {
		text = "…" + text[len(text)-limit:]
	}
	return strings.Map(func(r rune) rune {
		if r < ' ' || 0x7f <= r && r <= 0x9f {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, ""))
}
