package jsonbody

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Name  string              `json:"name,omitempty"`
	At    *time.Time          `json:"at,omitempty"`
	Inner map[string]int      `json:"inner,omitempty"`
	List  []map[string]string `json:"list,omitempty"`
}

func TestDecodeNamesTheCause(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"\ufeff {\"name\":\"a\"}", "<nil>"},
		{`[]`, "body: must be a JSON object"},
		{"{\"name\":\"\xff\"}", "body: is not valid UTF-8"},
		{`{"name":"a"} x`, "body: is not valid JSON"},
		{`{"name":1}`, "name: must be a string"},
		{`{"other":null}`, "other: is not a field that can be set here"},
		{`{"at":"tomorrow"}`, "at: needs a time in RFC 3339"},
		{`{"at":"2030-01-01T00:00:00+24:00"}`, "at: needs a time in RFC 3339"},
		{`{"list":` + strings.Repeat("[", maxDepth), "body: is nested deeper"},
		{`{"list":[` + strings.Repeat("{},", maxItems) + `{}]}`, "body: has a list or an object over the limit"},
	} {
		if _, err := Decode[sample]([]byte(c.body)); !strings.HasPrefix(fmt.Sprint(err), c.want) {
			t.Errorf("%.40s gives %v, want %s", c.body, err, c.want)
		}
	}
}

func TestPatchMergesObjectsAndReplacesLists(t *testing.T) {
	for patch, want := range map[string]string{
		`{"name":null}`:              `{"inner":{"a":1}}`,
		`{"inner":{"b":2}}`:          `{"name":"n","inner":{"a":1,"b":2}}`,
		`{"inner":{"a":null,"b":2}}`: `{"name":"n","inner":{"b":2}}`,
		`{"list":[{"k":null}]}`:      `{"name":"n","inner":{"a":1},"list":[{"k":""}]}`,
	} {
		patched, err := Patch(sample{Name: "n", Inner: map[string]int{"a": 1}}, []byte(patch))
		if got, _ := json.Marshal(patched); err != nil || string(got) != want {
			t.Errorf("%s gives %s, %v", patch, got, err)
		}
	}
	if _, err := Patch(sample{}, []byte(`{"Name":"x"}`)); fmt.Sprint(err) != "Name: must be spelt name" {
		t.Errorf("a name in another case gives %v", err)
	}
}
