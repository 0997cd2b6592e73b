package remote

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzFraming checks that data comes out exactly, however it resembles the mark and is cut up.
func FuzzFraming(f *testing.F) {
	f.Add([]byte("MARMAR\x00MA\x1eend \x1een"), uint8(3))
	f.Add([]byte(""), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		if bytes.Contains(data, []byte("MARK")) || bytes.Contains(data, []byte("\x1eend T")) {
			return
		}
		s := &session{mark: "MARK", output: bufio.NewReader(iotest.OneByteReader(strings.NewReader(string(data) + "MARK 7\nnext")))}
		s.life, s.close = context.WithCancelCause(t.Context())
		text, status, err := s.textFrame()
		if rest, _ := io.ReadAll(s.output); err != nil || text != string(data) || status != "7" || string(rest) != "next" {
			t.Fatalf("got %q, %q, %v, then %q", text, status, err, rest)
		}

		var got bytes.Buffer
		out := stream{writer: &got}
		out.expect("T")
		file := []byte(string(data) + "\x1eend Tfrom a daemon")
		for end := 0; !out.ended; {
			start := max(0, end-2) // fetches overlap
			end = min(end+1+int(step), len(file))
			if err := out.take(int64(start), file[start:end]); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(got.Bytes(), data) {
			t.Fatalf("got %q", got.Bytes())
		}
	})
}

// FuzzHostReplies checks that nothing a host says can aim a kill at every process, or a file outside its folder.
func FuzzHostReplies(f *testing.F) {
	f.Add("claim 1 boot 7 9 T S .\npid 1 2 .\npid -1 2 .\nexit 0 3 4 .\n")
	f.Add("41ed 0 0 4096 .//\n81a4 0 0 1 ./a\nb//\n")
	f.Add("81a4 0 0 1 ./a/../../b//\n")
	f.Fuzz(func(t *testing.T, text string) {
		if rec, _ := parseRecord(text); rec.leader < 0 || rec.leader == 1 || rec.exitCode < 0 {
			t.Fatalf("got %+v", rec)
		}
		entries, _ := parseListing(text)
		for _, e := range entries {
			if strings.Contains("/"+e.name+"/", "/../") || e.name[0] == '/' {
				t.Fatalf("got %q", e.name)
			}
		}
	})
}
