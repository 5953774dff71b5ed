package release

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// schema is the part of JSON Schema that a client depends on.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 json.RawMessage
	Enum                 []json.RawMessage
	Required             []string
	Properties           map[string]*schema
	Items                *schema
	AdditionalProperties json.RawMessage
	OneOf, AnyOf, AllOf  []*schema
}

type message struct {
	Content map[string]struct{ Schema *schema }
}

type document struct {
	Components struct{ Schemas map[string]*schema }
	Paths      map[string]map[string]struct {
		OperationID string
		Role        string `json:"x-role"`
		Parameters  []struct {
			Name, In string
			Required bool
			Schema   *schema
		}
		RequestBody message
		Responses   map[string]message
	}
}

// apiFacts states what an OpenAPI document offers. Fields are named by their place, so a schema may be renamed.
func apiFacts(t *testing.T, text string) facts {
	f, d := facts{}, decode[document](t, text)
	var describe func(at string, s *schema, input bool)
	describe = func(at string, s *schema, input bool) {
		if s == nil {
			return
		}
		f.add(at)
		if s.Ref != "" {
			describe(at, d.Components.Schemas[filepath.Base(s.Ref)], input)
		}
		for _, kind := range regexp.MustCompile(`\w+`).FindAllString(string(s.Type), -1) {
			f.add(at, "can be", kind)
		}
		for _, value := range s.Enum {
			f.add(at, "can be", string(value))
		}
		for name, property := range s.Properties {
			describe(at+"."+name, property, input)
			switch required := slices.Contains(s.Required, name); {
			case input && !required:
				f.add(at+"."+name, "is optional")
			case !input && required:
				f.add(at+"."+name, "is always there")
			}
		}
		describe(at+"[]", s.Items, input)
		if strings.HasPrefix(string(s.AdditionalProperties), "{") {
			describe(at+".*", decode[*schema](t, string(s.AdditionalProperties)), input)
		}
		for _, choice := range slices.Concat(s.OneOf, s.AnyOf, s.AllOf) {
			describe(at, choice, input)
		}
	}
	describeAll := func(at string, m message, input bool) {
		f.add(at)
		for kind, content := range m.Content {
			f.add(at, kind)
			describe(at+" "+kind+" body", content.Schema, input)
		}
	}
	for path, methods := range d.Paths {
		for method, op := range methods {
			route := strings.ToUpper(method) + " " + path
			f.add(route, "is", op.OperationID, "for", op.Role)
			for _, p := range op.Parameters {
				describe(fmt.Sprint(route, " ", p.In, " ", p.Name), p.Schema, true)
				if !p.Required {
					f.add(route, p.In, p.Name, "is optional")
				}
			}
			describeAll(route+" takes", op.RequestBody, true)
			for status, response := range op.Responses {
				describeAll(route+" answers "+status, response, false)
			}
		}
	}
	return f
}

var (
	flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?--(\[no-\])?([a-z0-9-]+).*`)
	variable = regexp.MustCompile(`\$PIPIT_\w+`)
)

// commandFacts states every command with its flags and their variables, as the help shows them.
func commandFacts(t *testing.T) facts {
	f := facts{}
	var describe func(line []string)
	describe = func(line []string) {
		cmd := exec.CommandContext(t.Context(), filepath.Join(st.Bin, line[0]), slices.Concat(line[1:], helpFlag)...)
		cmd.Env = append(stack.Environment(), "COLUMNS=10000")
		help, err := cmd.Output()
		st.Must(t, err)
		command := strings.Join(line, " ")
		f.add(command)
		// The text of a long flag starts on the next line.
		joined := regexp.MustCompile(`\n {12,}`).ReplaceAllString(string(help), " ")
		for _, match := range flagLine.FindAllStringSubmatch(joined, -1) {
			flag := "--" + match[3]
			f.add(command, flag)
			for _, form := range append(variable.FindAllString(match[0], -1), match[1], match[2]) {
				if form != "" {
					f.add(command, flag, form)
				}
			}
		}
		if strings.HasPrefix(string(help), "Usage: "+command+" <command>") {
			above := strings.Join(append(line[1:len(line):len(line)], ""), " ")
			child := regexp.MustCompile(`(?m)^  ` + above + `([a-z-]+)(?: \((\S+)\))?  `)
			for _, match := range child.FindAllStringSubmatch(joined, -1) {
				describe(slices.Concat(line, match[1:2]))
				for alias := range strings.FieldsSeq(strings.ReplaceAll(match[2], ",", " ")) {
					f.add(command, alias)
				}
			}
		}
	}
	describe([]string{"pipit"})
	describe([]string{"pipit-edge"})
	return f
}

var helpFlag = []string{"--help"}

func TestTheAPIOffersAllThatItDid(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	today := apiFacts(t, st.Do(t, s.API, "GET", "/openapi.json", nil).Body)
	eachRelease(t, func(t *testing.T, f fixture) { wantKept(t, apiFacts(t, f.read(t, "openapi.json")), today) })
}

func TestTheCommandsOfferAllThatTheyDid(t *testing.T) {
	t.Parallel()
	today := commandFacts(t)
	eachRelease(t, func(t *testing.T, f fixture) { wantKept(t, parseFacts(f.read(t, "commands.txt")), today) })
}

func TestALossInTheAPIIsNoticed(t *testing.T) {
	t.Parallel()
	released := fixture("testdata/v1").read(t, "openapi.json")
	for name, loss := range map[string]string{
		`"/v1/bans"`:   "GET /v1/bans is listBans for operator",
		`"dry_run"`:    "POST /v1/links/bulk query dry_run",
		`"max_clicks"`: "POST /v1/links takes application/json body.max_clicks",
		`"temporary"`:  `POST /v1/links takes application/json body.lifetime can be "temporary"`,
	} {
		gone := apiFacts(t, released).without(apiFacts(t, strings.ReplaceAll(released, name, `"other"`)))
		if !slices.Contains(gone, loss) {
			t.Errorf("without %s, the losses are %q, want %q among them", name, gone, loss)
		}
	}
}
