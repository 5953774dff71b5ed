package e2e

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// settingSchema is what the test needs of a field in /openapi.json, which control derives from the settings' type.
type settingSchema struct {
	Type       any // a name, or a list that begins with one
	Format     string
	Ref        string `json:"$ref"`
	Items      *settingSchema
	Properties map[string]settingSchema
}

// pickySettings has the values that a field's type alone does not give.
var pickySettings = st.Object{
	"starts_at": "2020-01-02T03:04:05Z", "redirect_status": 307,
	"rules": []st.Object{{"id": "rule 1", "os": []string{"ios"}, "url": "https://example.com/ios"}},
}

// sample makes a value for a field that is not its default.
func (f settingSchema) sample(t *testing.T, name string, all map[string]settingSchema) any {
	kind := f.Type
	if kinds, ok := kind.([]any); ok {
		kind = kinds[0]
	}
	switch {
	case pickySettings[name] != nil:
		return pickySettings[name]
	case f.Ref != "":
		return all[strings.TrimPrefix(f.Ref, "#/components/schemas/")].sample(t, name, all)
	case f.Format == "date-time":
		return "2099-01-02T03:04:05Z"
	case kind == "string":
		return "https://example.com/" + name
	case kind == "boolean":
		return true
	case kind == "integer":
		return 7
	case kind == "array":
		return []any{f.Items.sample(t, name, all)}
	case f.Properties == nil:
		t.Fatalf("no sample for %s: add one to pickySettings", name)
	}
	object := st.Object{}
	for name, field := range f.Properties {
		object[name] = field.sample(t, name, all)
	}
	return object
}

func asObject(t *testing.T, value any) (object st.Object) {
	text, err := json.Marshal(value)
	st.Must(t, err)
	st.Must(t, json.Unmarshal(text, &object))
	return object
}

func TestEverySettingSurvives(t *testing.T) {
	old := desk{t, st.Start(t, stack.Options{}), t.TempDir()}
	api := old.s.API
	schemas := st.Call[struct {
		Components struct{ Schemas map[string]settingSchema }
	}](t, api, "GET", "/openapi.json", nil).Components.Schemas
	want := asObject(t, schemas["Revision"].sample(t, "Revision", schemas))
	// All else in a revision is a setting.
	for _, name := range []string{"version", "at", "author", "current", "protected", "changed", "failed_over"} {
		delete(want, name)
	}
	survives := func(where string, got st.Object) {
		t.Helper()
		for name, value := range want {
			if !reflect.DeepEqual(got[name], value) {
				t.Errorf("%s has %v for %s, want %v", where, got[name], name, value)
			}
		}
	}
	const path = "/v1/links/full"
	draft := asObject(t, want)
	draft["code"] = "full"
	survives("the answer to a create", st.Call[st.Object](t, api, "POST", "/v1/links", draft))
	survives("the database", st.Call[st.Object](t, api, "GET", path, nil))

	old.run(0, "", "export", "-o", "all.ndjson")
	fresh := desk{t, st.Start(t, stack.Options{}), old.dir}
	fresh.run(0, "Imported 1 link", "import", "all.ndjson")
	survives("the imported export", st.Call[st.Object](t, fresh.s.API, "GET", path, nil))

	cleared := st.Object{}
	for name := range want {
		cleared[name] = nil
	}
	cleared["url"] = "https://example.com/plain"
	st.Call[st.Object](t, api, "PATCH", path, cleared)
	survives("the history", st.Call[struct{ Items []st.Object }](t, api, "GET", path+"/history", nil).Items[1])
	st.Call[st.Object](t, api, "POST", path+"/restore", st.Object{"version": 1})
	survives("the restored link", st.Call[st.Object](t, api, "GET", path, nil))
	st.Call[st.Object](t, api, "PATCH", path, cleared)
	st.Call[st.Object](t, api, "PATCH", path, want)
	survives("the edited link", st.Call[st.Object](t, api, "GET", path, nil))

	// An edge gets all but the labels, and of a disabled link only that it has ended.
	for _, name := range []string{"title", "tags", "campaign", "external_id", "disabled"} {
		delete(want, name)
	}
	delete(want["rules"].([]any)[0].(st.Object), "id") // which the rule's place implies
	st.Call[st.Object](t, api, "PATCH", path, st.Object{"disabled": false})
	asEdge := stack.Client{URL: old.s.Controls[0].Ops, Key: old.s.EdgeToken}
	keys := wire.AppendKeys(nil, []linkkey.Key{{Domain: 1, Code: "full"}})
	wantStatus(t, st.Do(t, asEdge, "POST", wire.PathLookup, strings.Repeat("k", 1<<20+1)), http.StatusRequestEntityTooLarge)
	answer := st.Do(t, asEdge, "POST", wire.PathLookup, string(keys))
	wantStatus(t, answer, http.StatusOK)
	sent, err := wire.DecodeLinks([]byte(answer.Body))
	st.Must(t, err)
	onWire := asObject(t, sent[0].Behaviour)
	onWire["url"] = sent[0].URL
	survives("the wire", onWire)
}
