package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"starter/internal/state/secret"
	"starter/internal/state/store"
)

const (
	// MaxValue is the most of one stream that an expression can read.
	MaxValue = 16 << 20
	// Output that is shorter than maxInline, and complete within inlineWait, is kept in its
	// result, so that a quick command costs no file.
	maxInline  = 4 << 10
	inlineWait = 300 * time.Millisecond
)

// hidden is the text that the placeholder at an offset of the masked output replaced.
type hidden struct {
	At   int64  `json:"at"`
	Text []byte `json:"text"`
	// Size is the length of what stands there, if that is not the placeholder.
	Size int `json:"size,omitempty"`
}

// Secrecy says what a capture must hide.
type Secrecy struct {
	Key    *secret.Key
	Masker *secret.Masker
	// Whole hides all the output.
	Whole bool
}

// Capture takes one stream of an attempt into the store, masked, in bounded memory.
type Capture struct {
	writer  *Writer
	stream  Stream
	secrecy Secrecy

	mu        sync.Mutex
	unsettled []byte // may be the start of a secret
	inline    []byte
	blob      store.Appender
	timer     *time.Timer
	hidden    []hidden
	size      int64 // masked
	trueSize  int64
	closed    bool
}

// Capture begins one stream of an attempt. The caller leaves stream.Blob empty.
func (w *Writer) Capture(stream Stream, secrecy Secrecy) *Capture {
	return &Capture{writer: w, stream: stream, secrecy: secrecy}
}

func (c *Capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trueSize += int64(len(data))
	switch {
	case len(data) == 0 || c.closed:
	case c.secrecy.Whole && c.size == 0:
		c.hide(data)
	case c.secrecy.Whole && c.trueSize <= MaxValue:
		c.hidden[0].Text = append(c.hidden[0].Text, data...)
	case !c.secrecy.Whole:
		c.mask(data, true)
	}
	return len(data), c.writer.Err()
}

// Replace takes text as Write does, but the masked output gets shown, which is not empty, in its place.
func (c *Capture) Replace(text, shown string) error {
	if c.secrecy.Whole {
		_, err := c.Write([]byte(text))
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		c.mask(nil, false)
		c.trueSize += int64(len(text))
		c.hidden = append(c.hidden, hidden{At: c.size, Text: []byte(text), Size: len(shown)})
		c.emit([]byte(shown))
	}
	return c.writer.Err()
}

func (c *Capture) mask(data []byte, more bool) {
	if len(c.unsettled) > 0 {
		data = append(c.unsettled, data...)
	}
	spans, settled := c.secrecy.Masker.Find(data, more)
	done := 0
	for _, span := range spans {
		c.emit(data[done:span.Start])
		c.hide(data[span.Start:span.End])
		done = span.End
	}
	c.emit(data[done:settled])
	c.unsettled = bytes.Clone(data[settled:])
}

func (c *Capture) hide(text []byte) {
	if c.trueSize <= MaxValue {
		c.hidden = append(c.hidden, hidden{At: c.size, Text: bytes.Clone(text)})
	}
	c.emit([]byte(secret.Placeholder))
}

func (c *Capture) emit(data []byte) {
	c.size += int64(len(data))
	if c.size > maxInline {
		c.spill()
	}
	if c.blob != nil {
		_, err := c.blob.Write(data)
		c.writer.fail(err)
		return
	}
	if len(c.inline) > MaxValue { // only in a check, which has no store to spill to
		return
	}
	c.inline = append(c.inline, data...)
	if c.timer == nil && len(data) > 0 {
		c.timer = time.AfterFunc(inlineWait, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.spill()
		})
	}
}

// spill moves the output to a blob of its own, where it can be followed.
func (c *Capture) spill() {
	w := c.writer
	if c.blob != nil || c.closed || w.segment == nil {
		return
	}
	w.mu.Lock()
	w.blobs++
	c.stream.Blob = runKey(w.run.ID, "output", fmt.Sprintf("%d-%d", w.execution, w.blobs))
	w.mu.Unlock()
	blob, err := w.ledger.Store.Append(c.stream.Blob)
	if err == nil {
		c.blob = blob
		_, err = blob.Write(c.inline)
		c.inline = nil
		w.Add(Record{Stream: &c.stream})
	}
	w.fail(err)
}

// Close makes the output durable and returns it. Any failure shows in the writer's Sync.
func (c *Capture) Close() Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mask(nil, false)
	if !utf8.Valid(c.inline) {
		c.spill()
	}
	c.closed = true
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.blob != nil {
		c.writer.fail(errors.Join(c.blob.Sync(), c.blob.Close()))
	}
	output := Output{Text: string(c.inline), Blob: c.stream.Blob, Size: c.size, Oversize: c.trueSize > MaxValue}
	if c.blob == nil {
		output.Size, output.Oversize = int64(len(c.inline)), output.Oversize || c.size > int64(len(c.inline))
	}
	if len(c.hidden) > 0 && !output.Oversize {
		list, err := json.Marshal(c.hidden)
		c.writer.fail(err)
		output.Hidden = c.secrecy.Key.Seal(list)
	}
	return output
}
