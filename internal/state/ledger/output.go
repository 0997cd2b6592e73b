package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"starter/internal/state/secret"
)

// Open reads the masked output from offset.
func (l Ledger) Open(output Output, offset int64) (io.ReadCloser, error) {
	if output.Blob != "" {
		return l.Store.Open(output.Blob, offset)
	}
	return io.NopCloser(strings.NewReader(output.Text[min(offset, int64(len(output.Text))):])), nil
}

// Tail returns up to the last limit bytes of the masked output.
func (l Ledger) Tail(output Output, limit int64) (string, error) {
	reader, err := l.Open(output, max(0, output.Size-limit))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(max(0, min(limit, output.Size, MaxValue))))
	_, err = io.Copy(&text, io.LimitReader(reader, limit))
	return text.String(), errors.Join(err, reader.Close())
}

// Reveal returns the output as the command wrote it, secrets included.
func (l Ledger) Reveal(output Output, key *secret.Key) (string, error) {
	if output.Oversize {
		return "", fmt.Errorf("the output is over the %d MiB that an expression can read; have the command print less, or write a file and download it", MaxValue>>20)
	}
	masked, err := l.Tail(output, output.Size)
	if err == nil && int64(len(masked)) != output.Size {
		return "", fmt.Errorf("%s is damaged: it has %d bytes of %d", output.Blob, len(masked), output.Size)
	}
	if err != nil || output.Hidden == nil {
		return masked, err
	}
	list, err := key.Open(output.Hidden)
	if err != nil {
		return "", err
	}
	var replaced []hidden
	if err := json.Unmarshal(list, &replaced); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(len(masked) + len(list))
	done := int64(0)
	for _, h := range replaced {
		text.WriteString(masked[done:h.At])
		text.Write(h.Text)
		done = h.At + int64(cmp.Or(h.Size, len(secret.Placeholder)))
	}
	text.WriteString(masked[done:])
	return text.String(), nil
}
