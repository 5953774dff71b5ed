package jsonbody

import (
	"bytes"
	"encoding/json"

	"pipit/control/internal/plumbing/problem"
)

// A value of three bytes can take hundreds once it is decoded, so a limit on bytes alone does not bound memory.
const (
	maxDepth  = 64
	maxItems  = 10_000  // of one list or object
	maxValues = 100_000 // names count too
)

// CheckLimits refuses JSON that is too deep or has too many values. Faults of syntax are left to the decoder.
func CheckLimits(text []byte) error {
	if len(text) <= 2*maxItems && bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= maxDepth {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // or a number out of range would end the check early
	var room []int      // for each open list or object, how many more tokens it may have
	for values := 0; values <= maxValues; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // the text has ended, or no decoder gets past this point
		}
		last := len(room) - 1
		if token == json.Delim(']') || token == json.Delim('}') {
			room = room[:last]
			continue
		}
		values++
		if last >= 0 {
			room[last]--
			if room[last] < 0 {
				return problem.Invalid("body", "has a list or an object over the limit of %d items", maxItems)
			}
		}
		switch token {
		case json.Delim('['):
			room = append(room, maxItems)
		case json.Delim('{'):
			room = append(room, 2*maxItems) // names and values
		}
		if len(room) > maxDepth {
			return problem.Invalid("body", "is nested deeper than the limit of %d levels", maxDepth)
		}
	}
	return problem.Invalid("body", "has more than the limit of %d values", maxValues)
}
