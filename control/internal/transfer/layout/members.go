package layout

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// maxDepth bounds the work on JSON in a cell, which no other check has limited.
const maxDepth = 64

// member is a value within a JSON value, named by its path: meta.validUntil. A list's items share its name.
type member struct{ name, cell string }

// membersOf lists what lies within valid JSON, down to a depth.
func membersOf(name string, value json.RawMessage, depth int) (all []member) {
	if depth == 0 {
		return nil
	}
	switch value[0] {
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items)
		for _, item := range items {
			all = append(all, membersOf(name, item, depth-1)...)
		}
	case '{':
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			path := strings.TrimPrefix(name+"."+key, ".")
			// Or a long key would be copied for each member.
			path = strings.ToValidUTF8(path[max(0, len(path)-200):], "")
			all = append(all, member{path, cellOf(object[key])})
			all = append(all, membersOf(path, object[key], depth-1)...)
		}
	}
	return all
}
