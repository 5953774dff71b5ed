package ruleid

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pipit/shared/behaviour"
)

// history is a link that is edited.
type history struct{ stored, earlier []behaviour.Rule }

// edit returns the labels under which an edge then counts.
func (h *history) edit(wanted []behaviour.Rule) []string {
	h.earlier = append(h.earlier, behaviour.WithIDs(h.stored)...)
	h.stored = Assign(wanted, behaviour.WithIDs(h.stored), h.earlier)
	return behaviour.Labels(behaviour.NamedByID(h.stored))
}

func TestIDsThroughEdits(t *testing.T) {
	const (
		abc    = `[{"split":[{"url":"a"},{"url":"b"},{"url":"c"}]}]`
		bc     = `[{"split":[{"url":"b"},{"url":"c"}]}]`
		de, fr = `{"country":["DE"],"url":"de"}`, `{"country":["FR"],"url":"fr"}`
	)
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a removed variant": {[]string{abc, bc}, "rule 1: B|rule 1: C"},
		"a later variant": {
			[]string{abc, bc, `[{"split":[{"url":"d"},{"url":"b"}]}]`}, "rule 1: A (2)|rule 1: B"},
		"a replaced variant": {
			[]string{bc, `[{"split":[{"url":"d"},{"url":"c"}]}]`}, "rule 1: A (2)|rule 1: B"},
		"a new address, by ID": {
			[]string{bc, `[{"split":[{"id":"A","url":"d"},{"url":"c"}]}]`}, "rule 1: A|rule 1: B"},
		"a new address, by name": {
			[]string{`[{"split":[{"name":"x","url":"a"},{"url":"b"}]}]`,
				`[{"split":[{"url":"b"},{"name":"x","url":"d"}]}]`}, "rule 1: B|rule 1: x"},
		"names given": {
			[]string{bc, `[{"name":"t","split":[{"name":"B","url":"b"},{"name":"A","url":"c"}]}]`},
			"rule 1: A|rule 1: B"},
		"a repeated ID": {
			[]string{bc, `[{"split":[{"id":"A","url":"d"},{"id":"A","url":"b"}]}]`}, "rule 1: A (2)|rule 1: A"},
		"a restore": {
			[]string{abc, bc, `[{"split":[{"id":"A","url":"a"},{"id":"B","url":"b"}]}]`}, "rule 1: A|rule 1: B"},
		"a removed ID on another address": {
			[]string{abc, bc, `[{"split":[{"id":"A","url":"z"},{"id":"B","url":"b"}]}]`}, "rule 1: A (2)|rule 1: B"},
		"an import":         {[]string{`[{"split":[{"url":"d"},{"id":"A","url":"b"}]}]`}, "rule 1: A (2)|rule 1: A"},
		"moved rules":       {[]string{"[" + de + "," + fr + "]", "[" + fr + "," + de + "]"}, "rule 2|rule 1"},
		"a replaced rule":   {[]string{"[" + de + "]", "[" + fr + "]"}, "rule 1 (2)"},
		"a rule after none": {[]string{"[" + de + "]", "[]", "[" + fr + "]"}, "rule 1 (2)"},
		"a retargeted rule": {[]string{"[" + de + "]", `[{"country":["DE"],"query":{},"url":"at"}]`}, "rule 1"},
		"a reserved name":   {[]string{`[{"name":"default","url":"a"}]`}, "default (2)"},
	} {
		var h history
		var labels []string
		for _, text := range c.edits {
			var wanted []behaviour.Rule
			if err := json.Unmarshal([]byte(text), &wanted); err != nil {
				t.Fatal(err)
			}
			labels = h.edit(wanted)
		}
		if got := strings.Join(labels, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestALabelStaysWithOneDestination(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h history
	labelOf, urlOf := map[string]string{}, map[string]string{}
	split := []behaviour.Variant{{URL: "a"}, {URL: "b"}}
	for step := range 300 {
		at, fresh := random.IntN(len(split)), strconv.Itoa(step)
		switch random.IntN(4) {
		case 0:
			split = slices.Insert(split, at, behaviour.Variant{URL: fresh})
		case 1:
			split[at] = behaviour.Variant{URL: fresh}
		case 2:
			split[at].Name = fresh
		case 3:
			random.Shuffle(len(split), func(i, j int) { split[i], split[j] = split[j], split[i] })
			split = split[:max(2, len(split)-1)]
		}
		for i, label := range h.edit([]behaviour.Rule{{Split: split}}) {
			url := split[i].URL
			if labelOf[url] == "" && urlOf[label] == "" {
				labelOf[url], urlOf[label] = label, url
			}
			if labelOf[url] != label {
				t.Fatalf("step %d: %s counts as %q, which was of %q", step, url, label, urlOf[label])
			}
		}
	}
}
