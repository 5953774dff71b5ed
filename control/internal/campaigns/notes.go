package campaigns

import "slices"

// Note counts the links for which an order does less, or more, than its name says.
type Note struct {
	Kind    string `json:"kind" enum:"no_id,id_in_path,merged,old_page,other_rules,braces,left_disabled,refused,other_scheme,moved_already,edited_since,no_history"`
	Links   int64  `json:"links"`
	Example string `json:"example" doc:"The code of one of them."`
	Text    string `json:"text"`
}

const (
	noID         = "no_id"
	idInPath     = "id_in_path"
	merged       = "merged"
	oldPage      = "old_page"
	otherRules   = "other_rules"
	braces       = "braces"
	leftDisabled = "left_disabled"
	refused      = "refused"
	otherScheme  = "other_scheme"
	movedAlready = "moved_already"
	editedSince  = "edited_since"
	noHistory    = "no_history"
)

var noteTexts = map[string]string{
	noID:         "Not changed: there is no external ID that can fill in {id}.",
	idInPath:     "Not changed: the ID in the path would be lost. Put {id} in the address, or do not keep queries.",
	merged:       "Different destinations become the same, so an ID or whatever else told them apart is dropped.",
	oldPage:      "A rule or the fallback still leads to the old page.",
	otherRules:   "Rules still send the visitors that they match elsewhere.",
	braces:       "Braces stay in the address as they are. Only {id} and {code} are filled in.",
	leftDisabled: "Left disabled: not known to have been disabled with the whole campaign.",
	refused:      "Not changed: the policy or a limit refuses the result.",
	otherScheme:  "An address on the same site stays, since it has another scheme, such as http for https.",
	movedAlready: "An address stays, since it has the new beginning already.",
	editedSince:  "An address stays, since it has been edited after the job.",
	noHistory:    "A deleted link's fallback stays at the new address, since no history says what it was before.",
}

// Missed reports links that a job could not change.
func (n Note) Missed() bool { return n.Kind == noID || n.Kind == idInPath || n.Kind == refused }

// withNotes returns the notes with those of more links added.
func withNotes(notes []Note, effects []effect) []Note {
	notes = append([]Note{}, notes...)
	add := func(kind string, e effect) {
		at := slices.IndexFunc(notes, func(n Note) bool { return n.Kind == kind })
		if at < 0 {
			at = len(notes)
			notes = append(notes, Note{Kind: kind, Example: e.Code, Text: noteTexts[kind]})
			if kind == refused {
				notes[at].Text += " For that one, " + e.cause + "."
			}
		}
		notes[at].Links++
	}
	origins, mixed := map[string]string{}, map[string]bool{}
	for _, e := range effects {
		origin, seen := origins[e.To]
		mixed[e.To] = mixed[e.To] || seen && origin != e.From
		origins[e.To] = e.From
	}
	for _, e := range effects {
		for _, kind := range e.notes {
			add(kind, e)
		}
		if mixed[e.To] && e.From != e.To && e.To != "" { // a deleted link has no destination
			add(merged, e)
		}
	}
	return notes
}
