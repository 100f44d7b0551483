// Package jsonfile reads and writes the JSON files on a laptop, which people and other programs edit too.
package jsonfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"orrery.internal/orrery/internal/textfile"
)

// ErrSyntax is returned for content that is not JSON at all.
var ErrSyntax = errors.New("not valid JSON")

// Decode is json.Unmarshal, but honours a byte-order mark and says where a syntax error is.
func Decode[T any](content []byte, into *T) error {
	// Decoding copies the content three times, and an index may have megabytes.
	if !utf8.Valid(content) || bytes.HasPrefix(content, []byte("\uFEFF")) {
		content = []byte(textfile.Decode(content))
	}
	err := json.Unmarshal(content, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := content[:max(syntax.Offset-1, 0)]
		line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
		return fmt.Errorf("%w at line %d, column %d: %w", ErrSyntax, line, column, err)
	}
	return err
}

// Read decodes a file.
func Read[T any](file string) (*T, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if err := Decode(content, value); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return value, nil
}

// Member decodes one member of the top object, and reads no further. The content must have no byte-order mark.
func Member[T any](content io.Reader, key string) (value T, err error) {
	decoder := json.NewDecoder(content)
	_, err = decoder.Token()
	for err == nil {
		var name json.Token
		if name, err = decoder.Token(); name == key {
			err = decoder.Decode(&value)
			return value, err
		}
		err = cmp.Or(err, decoder.Decode(new(json.RawMessage)))
	}
	return value, fmt.Errorf("there is no %q: %w", key, err)
}

// Encode writes indented JSON that ends in a line break.
// Merged manifests and the git view's catalogs are written with it, so fingerprints and commit ids depend on its exact bytes.
func Encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// KeepUnknown returns next, an encoded T, with the keys of saved that T has no field for. A key
// goes when the object that held it does.
func KeepUnknown[T any](saved, next []byte) ([]byte, error) {
	var value T
	if err := Decode(saved, &value); err != nil {
		return nil, err
	}
	known, err := Encode(&value)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(known, saved) {
		return next, nil
	}
	return Encode(merge(json.RawMessage(textfile.Decode(saved)), known, next))
}

func merge(saved, known, next json.RawMessage) json.RawMessage {
	var savedKeys, knownKeys, nextKeys map[string]json.RawMessage
	if json.Unmarshal(saved, &savedKeys) != nil || json.Unmarshal(known, &knownKeys) != nil ||
		json.Unmarshal(next, &nextKeys) != nil || nextKeys == nil {
		return next
	}
	for key, value := range savedKeys {
		knownAs, isKnown := spelling(knownKeys, key)
		nextAs, stays := spelling(nextKeys, key)
		if isKnown && stays {
			nextKeys[nextAs] = merge(value, knownKeys[knownAs], nextKeys[nextAs])
		} else if !isKnown && !stays {
			nextKeys[key] = value
		}
	}
	merged, _ := Encode(nextKeys) // every value was just parsed
	return merged
}

// spelling matches keys as encoding/json does, in any letter case.
func spelling(object map[string]json.RawMessage, key string) (string, bool) {
	if _, found := object[key]; found {
		return key, true
	}
	for other := range object {
		if strings.EqualFold(other, key) {
			return other, true
		}
	}
	return "", false
}
