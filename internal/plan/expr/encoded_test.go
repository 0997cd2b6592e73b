package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/value"
)

func TestALargeDocumentGivesTheSameAnswersAsASmallOne(t *testing.T) {
	const text = `{"rows": [{"b": 2, "a": {"x": [1.0]}}, {"b": 1, "a": {}}], "none": null}`
	small, _ := value.ReadJSON(text)
	large, _ := value.ReadJSON(text + strings.Repeat(" ", 1<<20))
	require.NotEmpty(t, large.Encoded())
	for _, source := range []string{
		`item.rows.filter(r, r.b > 1)`, `item.rows[0].map(k, k)`, `size(item.rows[1])`, `'none' in item`, `has(item.rows[1].a.x)`, `item.?lost.orValue(3)`,
		`item == item`, `item.rows[1] == {'a': {}, 'b': 1}`, `{'a': {}, 'b': 1} in item.rows`, `type(item) == map`, `json.encode(item)`, `yaml.encode(item)`,
		`item.rows.sortBy(r, r.b)`, `item.rows[0].transformMap(k, v, k)`, `item.rows[0].lost`,
	} {
		expression := compile(t, source)
		want, wantErr := expression.Eval(Scope{Item: small})
		got, err := expression.Eval(Scope{Item: large})
		require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err), source)
		require.Equal(t, want.Text(), got.Text(), source)
	}
}
