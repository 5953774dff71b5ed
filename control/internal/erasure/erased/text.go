package erased

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Finder finds the people in text.
type Finder struct {
	Workspace int32
	// Links has each as domain/code, in every spelling. Conversions has the shop's IDs.
	ExternalIDs, CustomerIDs, Links, Conversions map[string]bool

	mostParts int // of any ID, once Names has counted them
}

// separators stand between the parts of a URL, and between the values in JSON. An ID can have them too.
const separators = "/?&=#;:,\"{}[] \t"

// maxParts is the most parts that an ID of 255 characters can have.
const maxParts = 256

// partEnds appends the index at which each part of text ends.
func partEnds(ends []int, text string) []int {
	for i := range len(text) {
		if strings.IndexByte(separators, text[i]) >= 0 {
			ends = append(ends, i)
		}
	}
	return append(ends, len(text))
}

// Names reports whether text is one of the IDs, or has one as a part of a URL or a value in JSON.
// It is not safe for concurrent use.
func (f *Finder) Names(text string) bool {
	if f.mostParts == 0 {
		for _, ids := range []map[string]bool{f.ExternalIDs, f.CustomerIDs} {
			for id := range ids {
				f.mostParts = max(f.mostParts, len(partEnds(nil, id)))
			}
		}
	}
	return anyRun(text, f.mostParts, func(id string) bool { return f.ExternalIDs[id] || f.CustomerIDs[id] })
}

// Names is a Finder's Names for IDs that can be recognised, but not listed.
func Names(text string, isID func(string) bool) bool { return anyRun(text, maxParts, isID) }

// anyRun tries each run of up to so many parts.
// A spreadsheet may have taken the plus sign from a phone number, or put an apostrophe before it.
func anyRun(text string, parts int, isID func(string) bool) bool {
	ends := partEnds(make([]int, 0, 32), text)
	start := 0
	for i := range ends {
		for _, end := range ends[i:min(i+parts, len(ends))] {
			run := text[start:end]
			decoded, _ := url.PathUnescape(run)
			if run != "" && slices.ContainsFunc([]string{run, decoded, "+" + run, strings.TrimPrefix(run, "'")}, isID) {
				return true
			}
		}
		start = ends[i] + 1
	}
	return false
}

// blanks has what stands in for each member of an event that can name a person.
var blanks = map[string]string{
	"external_id": `""`, "customer_id": `""`, "refund_of": `""`, "url": `""`, "title": `""`, "fallback_url": `""`,
	"blocked": `""`, "rules": `[]`, "failed_over": `[]`, "preview": `null`, "health": `null`,
}

// Redact blanks what is personal in the people's links, clicks and conversions, anywhere in an event's JSON.
// It returns nil if there is nothing to change.
func (f *Finder) Redact(value json.RawMessage) json.RawMessage {
	var (
		list    []json.RawMessage
		object  map[string]json.RawMessage
		changed bool
		result  []byte
	)
	switch {
	case bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(value, &list) == nil:
		for i, item := range list {
			if redacted := f.Redact(item); redacted != nil {
				list[i], changed = redacted, true
			}
		}
		if changed {
			result, _ = json.Marshal(list) // of valid parts
		}
	case bytes.HasPrefix(value, []byte("{")) && json.Unmarshal(value, &object) == nil:
		if f.redactObject(object) {
			result, _ = json.Marshal(object) // likewise
		}
	}
	return result
}

func (f *Finder) redactObject(object map[string]json.RawMessage) (changed bool) {
	text := func(name string) (value string) {
		_ = json.Unmarshal(object[name], &value) // or it is empty
		return value
	}
	isConversion := object["attributed_by"] != nil
	theirs := f.Links[text("domain")+"/"+text("code")] || f.ExternalIDs[text("external_id")] ||
		isConversion && (f.Conversions[text("id")] || f.CustomerIDs[text("customer_id")])
	for name, value := range object {
		redacted := json.RawMessage(blanks[name])
		if isConversion && name == "id" {
			redacted = json.RawMessage(`""`)
		}
		if !theirs {
			redacted = f.Redact(value)
		}
		if len(redacted) > 0 && !bytes.Equal(redacted, value) {
			object[name], changed = redacted, true
		}
	}
	return changed
}
