package secret

import "encoding/json"

// SealJSON seals a document as JSON.
func SealJSON[T any](key *Key, document T) ([]byte, error) {
	encoded, err := json.Marshal(document)
	return key.Seal(encoded), err
}

// OpenJSON decodes a sealed document over the values in into. With no document it leaves them as they are.
func OpenJSON[T any](key *Key, sealed []byte, into *T) error {
	if sealed == nil {
		return nil
	}
	encoded, err := key.Open(sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
