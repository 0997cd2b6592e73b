package plan

// Kinds returns the key of each kind of step.
func Kinds() []string {
	keys := make([]string, len(kinds))
	for i, k := range kinds {
		keys[i] = k.key
	}
	return keys
}
