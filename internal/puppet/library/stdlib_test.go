package library_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/puppet"
)

// Debian's stdlib is too old to have some of these, and the others need files of their own.
func TestStdlibFunctionsThatRealPuppetIsNotAskedAbout(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"metadata.json": `{"version": "1.2.3"}`, "b.txt": "", "a.txt": "", ".hidden.txt": ""} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	setup := config(t)
	setup.Modules = modules{"mine": dir, "bare": t.TempDir()}
	for code, want := range map[string]string{
		`stdlib::sort_by(['ccc', 'a', 'bb', 'b']) |$x| { $x.length }`:                   "[<a>, <b>, <bb>, <ccc>]",
		`{a => 2, b => 1}.stdlib::sort_by |$_, $v| { $v }`:                              "{<b> => 1, <a> => 2}",
		`stdlib::nested_values({a => 1, b => {c => [2], d => {e => 3}}})`:               "[1, [2], 3]",
		`stdlib::sha256('a') == sha256('a')`:                                            "true",
		`[load_module_metadata('mine')['version'], load_module_metadata('bare', true)]`: "[<1.2.3>, {}]",
		`glob("${get_module_path('mine')}/*.txt").map |$path| { basename($path) }`:      "[<a.txt>, <b.txt>]",
		`deprecation('key', 'use another')`:                                             "undef",
	} {
		got, err := evaluate(t.Context(), puppet.New(setup), code)
		require.NoError(t, err, code)
		assert.Equal(t, want, show(got), code)
	}
	_, err := evaluate(t.Context(), puppet.New(setup), `load_module_metadata('bare')`)
	assert.ErrorContains(t, err, "has no metadata.json")
}
