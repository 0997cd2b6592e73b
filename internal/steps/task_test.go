package steps

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAScriptIsTheSameInputHoweverAnEditorSavedIt(t *testing.T) {
	digest := func(saved string) string { return scriptOf([]byte(saved)).digest }
	require.Equal(t, digest("#!/bin/sh\necho a\n"), digest("\ufeff#!/bin/sh\r\necho a\r\n"))
	require.NotEqual(t, digest("#!/bin/sh\necho a\n"), digest("#!/bin/sh\necho a\r\n"))
}

func TestATasksOutputIsHeldBackOnlyIfItStartsLikeAnObject(t *testing.T) {
	for _, c := range []struct {
		writes []string
		logged string
	}{
		{[]string{" \n", "working", " {"}, " \nworking {"},
		{[]string{"\n", `{"_sensitive":`, `"x"}`}, ""},
		{[]string{"\xef", "\xbb\xbf", `{"_sensitive": "x"}`}, ""},
	} {
		var log strings.Builder
		output := &taskOutput{log: &log}
		for _, text := range c.writes {
			_, err := output.Write([]byte(text))
			require.NoError(t, err)
		}
		require.Equal(t, c.logged, log.String())
		require.Equal(t, strings.Join(c.writes, ""), output.kept.String())
	}
}

func TestGist(t *testing.T) {
	require.Equal(t, "no such package", gist("no such package\nsee the log\n"))
	require.Equal(t, "stderr contained: last", gist("stderr contained:\nfirst\nlast\n"))
}
