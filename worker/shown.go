package worker

import "starter/internal/value"

// Shown opens the sealed values of one of the execution's results, with every secret masked.
func (h *Hosted) Shown(sealed []byte) (value.Value, error) {
	encoded, err := h.execution.Key.Open(sealed)
	if err != nil {
		return value.Value{}, err
	}
	values, err := value.ParseJSON(encoded)
	return h.execution.MaskValue(values), err
}
