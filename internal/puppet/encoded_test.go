package puppet

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/value"
)

func TestALargeDocumentIsTheSameValueAsASmallOne(t *testing.T) {
	text := `{"z": [` + strings.Repeat(`{"y": [1, {"c": 1.0, "b": null}], "x": "é"},`, 40) + `[]], "a": {"k": 1, "j": 2, "k": 3}}`
	want, err := ParseJSON(text)
	require.NoError(t, err)
	data, err := value.ReadJSON(text + strings.Repeat(" ", 1<<20))
	require.NoError(t, err)
	require.NotEmpty(t, data.Encoded())
	large := FromEncoded(data).(*Hash)
	revealed, _ := Reveal(large.Merge(nil))
	for _, got := range []*Hash{large, large.Merge(nil), new(Hash).Merge(large), revealed.(*Hash)} {
		require.Equal(t, JSON(want), JSON(got))
		require.Equal(t, JSON(want.(*Hash).Values()), JSON(got.Values()))
		require.Equal(t, JSON(want.(*Hash).Pairs()), JSON(got.Pairs()))
		require.Equal(t, ToData(want).Text(), ToData(got).Text())
		require.Len(t, got.Get("z"), 41)
	}
}
