package library

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/puppet"
)

// stdlibFunctions are those of stdlib that belong to none of the larger families.
func stdlibFunctions() []function {
	powershell := strings.NewReplacer(" ", "` ", "'", "`'", "`", "``", "|", "`|", "\n", "`\n", "$", "`$", `"`, "\\`\"")
	return []function{
		define("hash", "Array $items", "A hash from keys and values in turn, at any depth.", func(c *call) (val, error) {
			entries, ok := puppet.HashFromArray(puppet.Flatten(c.Args))
			if !ok {
				return nil, errors.New("hash(): the last key has no value")
			}
			return entries, nil
		}),
		define("values_at", "Array $items, Variant[Integer, String, Array[Variant[Integer, String], 1]] $indexes", "The items at indexes, or in ranges such as '1-3'.", valuesAt),
		define("delete_regex", "Variant[Array[String], Hash[String, Any]] $from, Variant[String, Array[String]] $patterns", "Removes the items or keys in which a pattern matches whole words.", deleteMatching),
		total("stdlib::nested_values", "Hash $hash", "The values of a hash and of the hashes in it.", func(c *call) val { return nestedValues(c.Hash(0)) }),
		needsLambda(define("stdlib::sort_by", "Variant[Array, Hash] $items", "Sorts by what the lambda gives for each item, or each key and value.", sortBy)),
		define("to_bytes", "Variant[Numeric, String] $size", "Reads a size such as '4 kB' or '1.5G', in powers of 1024.", toBytes),
		define("shell_split", "String $line", "Cuts a line into words as a POSIX shell does, and expands nothing.", splitWords),
		total("powershell_escape", "$word", "Escapes a word for PowerShell.", func(c *call) val { return str(powershell.Replace(rubyText(c.Args[0]))) }),
		define("stdlib::ip_in_range", "String $address, Variant[String, Array[String]] $ranges", "Whether the address is in any of the networks, written as 10.0.0.0/8.", inRange),
		total("deprecation", "String $key, String $message, Optional[Boolean] $strict = undef", "Logs a warning.", func(c *call) val {
			c.Log("warning", c.Str(1))
			return nil
		}),
	}
}

var indexRange = regexp.MustCompile(`^(\d{1,9})(?:(-|\.\.\.?)(\d{1,9}))?$`)

func valuesAt(c *call) (val, error) {
	var found array
	for _, index := range concat(c.Args[1:]) {
		parts := indexRange.FindStringSubmatch(puppet.Text(index))
		if parts == nil {
			return nil, fmt.Errorf("values_at(): %s is neither an index nor a range", puppet.Inspect(index))
		}
		first, _ := strconv.Atoi(parts[1]) // the pattern admits only numbers that fit
		last, err := strconv.Atoi(parts[3])
		if err != nil {
			last = first
		}
		if last < first || last >= len(c.Array(0)) {
			return nil, fmt.Errorf("values_at(): an array of %d has no items at %s", len(c.Array(0)), parts[0])
		}
		if parts[2] != "..." {
			last++
		}
		found = append(found, c.Array(0)[first:last]...)
		if err := puppet.CheckCount(float64(len(found))); err != nil {
			return nil, err
		}
	}
	return withoutUndef(found), nil
}

func deleteMatching(c *call) (val, error) {
	names := c.Array(0)
	if is[*hash](c.Args[0]) {
		names = c.Hash(0).Keys()
	}
	var unwanted array
	for _, pattern := range concat(c.Args[1:]) {
		matching, err := c.Invoke("grep", names, str(`\b`+puppet.Text(pattern)+`\b`))
		if err != nil {
			return nil, err
		}
		unwanted = append(unwanted, matching.(array)...)
	}
	return c.Invoke("delete", c.Args[0], unwanted)
}

func nestedValues(entries *hash) (values array) {
	for _, v := range entries.All() {
		if inner, ok := v.(*hash); ok {
			values = append(values, nestedValues(inner)...)
		} else {
			values = append(values, v)
		}
	}
	return values
}

func sortBy(c *call) (val, error) {
	items, err := puppet.Items(c.Args[0])
	if err != nil {
		return nil, err
	}
	ranked, err := mapItems(items, func(item val) (val, error) {
		args := array{item}
		if is[*hash](c.Args[0]) && c.Lambda.Parameters() == 2 {
			args = item.(array)
		}
		rank, err := c.Yield(args...)
		return array{rank, item}, err
	})
	if err != nil {
		return nil, err
	}
	order := ordering{call: &call{}} // the lambda ranks, and must not be taken for one that compares
	slices.SortStableFunc(ranked, func(a, b val) int { return order.compare(a.(array)[0], b.(array)[0]) })
	sorted := puppet.ArrayOf(ranked, func(pair val) val { return pair.(array)[1] })
	if is[*hash](c.Args[0]) {
		entries, _ := puppet.HashFromArray(sorted)
		return entries, order.err
	}
	return sorted, order.err
}

var sizeText = regexp.MustCompile(`^([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([kMGTPE]?)i?[bB]?\s*$`)

func toBytes(c *call) (val, error) {
	if !is[str](c.Args[0]) {
		return c.Args[0], nil
	}
	if parts := sizeText.FindStringSubmatch(c.Str(0)); parts != nil {
		if number, err := strconv.ParseFloat(parts[1], 64); err == nil {
			return truncate(math.Ldexp(number, 10*strings.Index(" kMGTPE", parts[2])))
		}
	}
	return nil, cannotConvert(c.Args[0], "a size")
}

var (
	wordPiece      = regexp.MustCompile(`(?s)^(?:\s+|[^\s\\'"]+|'[^']*'|"(?:[^"\\]|\\.)*"|\\.?)`)
	escapeInQuotes = regexp.MustCompile("\\\\([$`\"\\\\\n])")
)

func splitWords(c *call) (val, error) {
	var words array
	var word strings.Builder
	inWord := false
	for rest := c.Str(0); rest != "" || inWord; {
		piece := wordPiece.FindString(rest)
		if piece == "" && rest != "" {
			return nil, errors.New("shell_split(): a quote is not closed")
		}
		rest = rest[len(piece):]
		switch {
		case strings.Trim(piece, " \t\n\f\r") == "":
			if inWord {
				words = append(words, str(word.String()))
			}
			word.Reset()
			inWord = false
			continue
		case piece[0] == '\'':
			piece = piece[1 : len(piece)-1]
		case piece[0] == '"':
			piece = escapeInQuotes.ReplaceAllString(piece[1:len(piece)-1], "$1")
		case piece[0] == '\\' && len(piece) > 1 && piece[1] != '\n':
			piece = piece[1:]
		}
		word.WriteString(piece)
		inWord = true
	}
	return words, nil
}

func inRange(c *call) (val, error) {
	networks := concat(c.Args)
	prefixes := make([]netip.Prefix, len(networks))
	for i, network := range networks {
		address, err := netip.ParseAddr(puppet.Text(network))
		if prefixes[i] = netip.PrefixFrom(address, address.BitLen()); err != nil {
			if prefixes[i], err = netip.ParsePrefix(puppet.Text(network)); err != nil {
				return nil, cannotConvert(network, "an IP address")
			}
		}
	}
	return boolean(slices.ContainsFunc(prefixes[1:], func(network netip.Prefix) bool {
		return network.Bits() <= prefixes[0].Bits() && network.Contains(prefixes[0].Addr())
	})), nil
}
