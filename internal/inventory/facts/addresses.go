package facts

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/value"
)

// An address has no device if the host lacks the ip command.
type address struct {
	netip.Addr
	device string
}

func (t *tree) setAddresses(rows map[string][][]string) {
	found, primary := addressesIn(rows), defaultDevice(rows["route"])
	rank := func(a address) int {
		if a.device == primary {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b address) int { return cmp.Or(rank(a)-rank(b), a.BitLen()-b.BitLen()) })
	// Backward, so that the first of each kind is the one that stays.
	for _, a := range slices.Backward(found) {
		key := "ip6"
		if a.Is4() {
			key = "ip"
		}
		t.setText("networking."+key, a.String())
		t.setText("networking.primary", a.device)
		if isPlainWord(a.device) {
			t.set(value.String(a.String()), "networking", "interfaces", a.device, key)
		}
	}
	t.set(value.ListOf(lists.Unique(found), func(a address) value.Value { return value.String(a.String()) }), "networking", "addresses")
}

// addressesIn leaves out loopback and link-local addresses, which no other host could use.
func addressesIn(rows map[string][][]string) (found []address) {
	add := func(text, device string) {
		text, _, _ = strings.Cut(text, "/")
		if parsed, err := netip.ParseAddr(text); err == nil && parsed.IsGlobalUnicast() && parsed.Zone() == "" {
			found = append(found, address{parsed, device})
		}
	}
	for _, row := range rows["ip"] { // 2: eth0 inet 10.0.0.2/24 …
		if len(row) > 3 && !slices.Contains(row, "temporary") {
			add(row[3], row[1])
		}
	}
	for i, row := range rows["trie"] { // "|-- 10.0.0.2" and then "/32 host LOCAL"
		if i > 0 && slices.Equal(row, []string{"/32", "host", "LOCAL"}) {
			add(rows["trie"][i-1][len(rows["trie"][i-1])-1], "")
		}
	}
	return found
}

// defaultDevice finds the default route with the lowest metric in /proc/net/route.
func defaultDevice(routes [][]string) (device string) {
	const destination, metric, mask = 1, 6, 7
	lowest := uint64(1) << 32
	for _, route := range routes {
		if len(route) > mask && route[destination] == "00000000" && route[mask] == "00000000" {
			if cost, err := strconv.ParseUint(route[metric], 10, 32); err == nil && cost < lowest {
				device, lowest = route[0], cost
			}
		}
	}
	return device
}
