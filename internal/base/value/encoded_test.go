package value

import (
	"bytes"
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzALargeDocumentReadsAsASmallOne(f *testing.F) {
	f.Add(`{"a": [1, 1.0, -0, 1e21, 1e999, 18446744073709551615, "\ud800", null, true, [], {}], "a\"]": "\\", "b": 1, "b": {"<\u2028": "1"}}`)
	f.Add("[\"\xff\",[[1],2] ]")
	f.Add(`"only"`)
	f.Fuzz(func(t *testing.T, text string) {
		want, err := decode([]byte(text))
		if err != nil {
			return
		}
		got := fromText(strings.TrimSpace(text))
		require.Equal(t, want.Kind(), got.Kind())
		require.Equal(t, want.Keys(), got.Keys())
		require.Len(t, got.List(), len(want.List()))
		require.Equal(t, want.Text(), got.Text())
		change := func(text string) string { return strings.ReplaceAll(text, "1", "1\x00\"") }
		require.Equal(t, want.Rewritten(change).Text(), got.Rewritten(change).Text())

		var indented, wanted bytes.Buffer
		compact, _ := want.MarshalJSON()
		require.NoError(t, json.Indent(&wanted, compact, "", "  "))
		require.NoError(t, got.WriteJSON(&indented, "  "))
		require.Equal(t, wanted.String(), indented.String())
	})
}

// The inputs of stored runs were fingerprinted from what encoding/json wrote.
func TestAStringIsWrittenAsEncodingJSONWritesIt(t *testing.T) {
	for _, tail := range []string{"é€😀", "\x80\x80\x80\x80\x80\x80é", "\xf0\x9f", "\u2028<&>\x7f\b\f\x00\"\\"} {
		for short := range 8 {
			text := strings.Repeat("a", pieceSize-short) + tail
			var want, got bytes.Buffer
			encoder := json.NewEncoder(&want)
			encoder.SetEscapeHTML(false)
			require.NoError(t, encoder.Encode(text))
			require.NoError(t, String(text).WriteJSON(&got, ""))
			require.Equal(t, want.String(), got.String()+"\n")
		}
	}
}

func TestALargeDocumentThatHasBeenReadTakesLittleMemory(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const rows = 20_000
	before, text := live(), "["+strings.Repeat(`{"id": 1000, "name": "row"},`, rows)+"{}]"
	document, err := ReadJSON(text)
	require.NoError(t, err)
	var sum int64
	for _, row := range document.List() {
		sum += row.Get("id").Int()
	}
	require.EqualValues(t, 1000*rows, sum)
	require.Less(t, live()-before, 4*len(text))
	runtime.KeepAlive(document)
}

func TestEditsReplaceOnlyTheValuesOfTopLevelKeys(t *testing.T) {
	const text = "\ufeff" + `{"x": "k", "k" : {"a": [1]}, "y": {"k": 2}, "\u006b": 3}`
	var edited []string
	for edit := range Edits(text, strings.Clone, map[string]string{"k": "gone"}) {
		edited = append(edited, text[edit.Start:edit.End]+" "+edit.With)
	}
	require.Equal(t, []string{`{"a": [1]} "gone"`, `3 "gone"`}, edited)
}

func TestADeferredValueIsLoadedOnceAndOnlyIfItIsRead(t *testing.T) {
	loads := 0
	v := Map(Fields{"a": Int(1), "b": Deferred(func() Value { loads++; return List(Int(2)) })})
	require.EqualValues(t, 1, v.Get("a").Int())
	require.Zero(t, loads)
	require.Equal(t, `{"a":1,"b":[2]}`, v.Text())
	require.Equal(t, 1, loads)
}
