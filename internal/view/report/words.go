package report

import (
	"fmt"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/shell"
	"starter/internal/plan/outline"
)

// namesShown is how many hosts or steps a line names before it counts the rest.
const namesShown = 5

// Count formats a number of things: "1 step", "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration formats a length of time, to the precision that matters at that length.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func names(all []string) string { return oneLine(diag.Abridge(all, namesShown)) }

// onHosts says where something happened. It is empty for work that has no hosts.
func onHosts(targets []string) string {
	if len(targets) == 0 || targets[0] == "" {
		return ""
	}
	return " on " + names(targets)
}

// shellWord quotes text if a shell would not read it back as it is.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+"
	if strings.Trim(text, plain) != "" {
		text = shell.Quote(text)
	}
	return oneLine(text)
}

// tally counts units by status: "8 succeeded, 2 failed".
func tally(units []unit) string {
	counts := map[outline.Status]int{}
	for _, u := range units {
		counts[u.status]++
	}
	var words []string
	for _, status := range [...]outline.Status{
		outline.Succeeded, outline.Skipped, outline.Failed, outline.Unknown,
		outline.Cancelled, outline.Waiting, outline.Running, outline.Pending,
	} {
		if counts[status] > 0 {
			words = append(words, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(words, ", ")
}

func targetsOf(units []unit) []string {
	return lists.Map(units, func(u unit) string { return u.Target })
}

func messagesOf(units []unit) []string {
	return lists.Map(units, func(u unit) string { return u.message })
}

// groupBy splits items by key. Groups come in the order of their first items.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// SelectionFlags gives the selection of a partial run as it would be typed. It is "" for a full run.
func SelectionFlags(selection outline.Selection) string {
	var flags []string
	for i, words := range [][]string{selection.Limit, selection.Only, strings.Fields(selection.From), selection.Skip} {
		if len(words) > 0 {
			flags = append(flags, [...]string{"--limit ", "--only ", "--from ", "--skip "}[i]+shellWord(strings.Join(words, ",")))
		}
	}
	return strings.Join(flags, " ")
}
