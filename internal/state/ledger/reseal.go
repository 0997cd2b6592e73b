package ledger

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"reflect"

	"starter/internal/state/secret"
)

// resealer seals with one store's key what another's has sealed. What the first does not open stays as it is.
type resealer struct{ from, to *secret.Key }

func (r resealer) value(sealed []byte) []byte {
	if text, err := r.from.Open(sealed); err == nil {
		return r.to.Seal(text)
	}
	return sealed
}

// reseal returns a JSON document of type T with each []byte field sealed anew, and every other byte as it was.
func reseal[T any](r resealer, text []byte) (_ []byte, readable bool) {
	var document T
	if json.Unmarshal(text, &document) != nil {
		return text, false
	}
	quoted := func(sealed []byte) []byte { return append(base64.StdEncoding.AppendEncode([]byte{'"'}, sealed), '"') }
	eachSealed(reflect.ValueOf(document), func(sealed []byte) {
		text = bytes.ReplaceAll(text, quoted(sealed), quoted(r.value(sealed)))
	})
	return text, true
}

// eachSealed finds the fields by their type, so that one which is added to a record cannot be forgotten.
func eachSealed(v reflect.Value, found func([]byte)) {
	switch {
	case !v.IsValid() || !v.CanInterface() || v.IsZero():
	case v.Type() == reflect.TypeFor[[]byte]():
		found(v.Bytes())
	case v.Kind() == reflect.Pointer:
		eachSealed(v.Elem(), found)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			eachSealed(v.Field(i), found)
		}
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		for _, item := range v.Seq2() {
			eachSealed(item, found)
		}
	}
}

// segment reseals an execution's records. It renews only the checksums that were right, so damage still shows.
func (r resealer) segment(text []byte) (resealed []byte) {
	var old, renewed checksum
	for line := range bytes.Lines(text) {
		record, readable := reseal[Record](r, bytes.TrimSpace(line))
		if !readable || !bytes.HasSuffix(line, []byte("\n")) {
			resealed = append(resealed, line...)
			continue
		}
		if before := old; old.verify(bytes.TrimSpace(line)) && old != before {
			fields := bytes.Clone(record[:bytes.LastIndex(record, checksumField)])
			resealed = append(resealed, renewed.sign(append(fields, '}'))...)
		} else {
			renewed.verify(record)
			resealed = append(append(resealed, record...), '\n')
		}
	}
	return resealed
}
