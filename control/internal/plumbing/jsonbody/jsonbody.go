package jsonbody

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pipit/control/internal/plumbing/problem"
)

// Decode reads one JSON object that has only T's fields.
func Decode[T any](text []byte) (T, error) {
	var value T
	if !utf8.Valid(text) {
		return value, problem.Invalid("body", "is not valid UTF-8")
	}
	text = trim(text)
	if len(text) == 0 || text[0] != '{' {
		return value, problem.Invalid("body", "must be a JSON object")
	}
	if err := CheckLimits(text); err != nil {
		return value, err
	}
	err := strictly(text, &value)
	if err == nil {
		return value, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil {
		return value, problem.Invalid("body", "is not valid JSON: %v", err)
	}
	// encoding/json does not say where a bad time stands, so each member is tried alone.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		alone, _ := json.Marshal(map[string]json.RawMessage{name: members[name]})
		if err := strictly(alone, new(T)); err != nil {
			return value, explain(name, err)
		}
	}
	return value, explain("body", err)
}

func trim(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))) }

func strictly[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("has text after the object")
	}
	// Go reads offsets of 24 hours that it cannot write again. Only text that could have one pays for the check.
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	if has("+24:") || has("-24:") || has(`23:60"`) {
		if _, err := json.Marshal(into); err != nil {
			return &time.ParseError{Message: "offset out of range"}
		}
	}
	return nil
}

func explain(member string, err error) error {
	member = string([]rune(member)[:min(utf8.RuneCountInString(member), 80)])
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if at := strings.Index(wrong.Field, member); at >= 0 {
			member = wrong.Field[at:]
		}
		return problem.Invalid(member, "must be %s", shape(wrong.Type))
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok || strings.HasPrefix(err.Error(), "Time.UnmarshalJSON") {
		return problem.Invalid(member, "needs a time in RFC 3339 with an offset, such as 2030-01-31T18:00:00+01:00")
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		if strings.Trim(name, `"`) == member {
			return problem.Invalid(member, "is not a field that can be set here")
		}
		return problem.Invalid(member, "has the unknown field %.80s", name)
	}
	return problem.Invalid(member, "%.200v", err)
}

func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number within range"
}

// Patch applies a merge patch (RFC 7386) to current.
func Patch[T any](current T, patch []byte) (T, error) {
	// Alone first, so that a null cannot hide a field that T does not have.
	if _, err := Decode[T](patch); err != nil {
		return current, err
	}
	patch = trim(patch)
	var changes map[string]json.RawMessage
	text, err := json.Marshal(current)
	if err := errors.Join(err, json.Unmarshal(patch, &changes)); err != nil {
		return current, err
	}
	// Decoding ignores a name's case and merging does not, so such a change could be lost without a word.
	for name := range changes {
		if lower := strings.ToLower(strings.ToUpper(name)); name != lower {
			return current, problem.Invalid(name, "must be spelt %s", lower)
		}
	}
	return Decode[T](merge(text, patch))
}

// merge replaces a list as it is. evanphx/json-patch drops null members inside one, which would widen a rule's query.
func merge(target, patch json.RawMessage) json.RawMessage {
	var members, changes map[string]json.RawMessage
	if json.Unmarshal(patch, &changes) != nil || json.Unmarshal(target, &members) != nil || members == nil {
		return patch
	}
	for name, change := range changes {
		if string(change) == "null" {
			delete(members, name)
		} else {
			members[name] = merge(members[name], change)
		}
	}
	merged, _ := json.Marshal(members) // of valid JSON
	return merged
}
