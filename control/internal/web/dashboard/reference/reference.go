package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// Reference is the routes by subject, and the objects that they take and give.
type Reference struct {
	Groups  []Group
	Objects []Object
}

// Group is the routes of one subject.
type Group struct {
	Name   string
	Routes []Route
}

// Route is one operation.
type Route struct {
	ID, Method, Path, Summary, Role string
	Parameters, Body                []Field
	BodyMedia                       string
	Answers                         []Field
}

// Object is a named schema.
type Object struct {
	Name   string
	Fields []Field
}

// Field is a parameter, a property or an answer. Object names the one that its type refers to.
type Field struct {
	Name, Type, Object, Text string
	Required                 bool
}

// first are the subjects that most readers come for.
var first = []string{"links", "stats", "clicks", "campaigns", "domains"}

// Of arranges a document.
func Of(api *huma.OpenAPI) (r Reference) {
	schemas, groups := api.Components.Schemas, map[string][]Route{}
	for _, path := range slices.Sorted(maps.Keys(api.Paths)) {
		item := api.Paths[path]
		for _, op := range []*huma.Operation{item.Post, item.Get, item.Put, item.Patch, item.Delete} {
			if op != nil {
				groups[op.Tags[0]] = append(groups[op.Tags[0]], routeOf(op, schemas))
			}
		}
	}
	for _, name := range slices.Concat(first, slices.Sorted(maps.Keys(groups))) {
		if routes := groups[name]; routes != nil {
			r.Groups = append(r.Groups, Group{name, routes})
			delete(groups, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schemas.Map())) {
		r.Objects = append(r.Objects, Object{name, fieldsOf(schemas.Map()[name])})
	}
	return r
}

func routeOf(op *huma.Operation, schemas huma.Registry) Route {
	r := Route{ID: op.OperationID, Method: op.Method, Path: op.Path, Summary: op.Summary}
	r.Role = fmt.Sprint(op.Extensions["x-role"])
	for _, p := range op.Parameters {
		if p.Name != "workspace_id" { // every route has it, so the page says so once
			f := fieldOf(p.Name, p.Schema, p.Required)
			f.Type, f.Text = p.In+", "+f.Type, cmp.Or(f.Text, p.Description)
			r.Parameters = append(r.Parameters, f)
		}
	}
	if op.RequestBody != nil {
		var schema *huma.Schema
		r.BodyMedia, schema = content(op.RequestBody.Content)
		if schema != nil && schema.Ref != "" {
			schema = schemas.SchemaFromRef(schema.Ref)
		}
		r.Body = fieldsOf(schema)
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		if response := op.Responses[status]; status < "400" {
			media, schema := content(response.Content)
			f := fieldOf(status, schema, false)
			f.Text = strings.TrimSuffix(response.Description+": "+media, ": ")
			r.Answers = append(r.Answers, f)
		}
	}
	return r
}

// content returns the media types, and the schema of the first.
func content(types map[string]*huma.MediaType) (string, *huma.Schema) {
	names := slices.Sorted(maps.Keys(types))
	if len(names) == 0 {
		return "", nil
	}
	schema := types[names[0]].Schema
	if schema != nil {
		if line, ok := schema.Extensions["x-line"].(*huma.Schema); ok { // of NDJSON
			schema = line
		}
	}
	return strings.Join(names, ", "), schema
}

func fieldsOf(schema *huma.Schema) (fields []Field) {
	if schema == nil {
		return nil
	}
	var optional []Field
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if f := fieldOf(name, schema.Properties[name], slices.Contains(schema.Required, name)); f.Required {
			fields = append(fields, f)
		} else {
			optional = append(optional, f)
		}
	}
	return append(fields, optional...)
}

func fieldOf(name string, schema *huma.Schema, required bool) Field {
	f := Field{Name: name, Required: required}
	if schema == nil {
		return f
	}
	f.Text = schema.Description
	if len(schema.AnyOf) > 0 {
		schema = schema.AnyOf[0]
	}
	if schema.Items != nil {
		f.Type, schema = "list of ", schema.Items
	}
	f.Object = schema.Ref[strings.LastIndexByte(schema.Ref, '/')+1:]
	if f.Object == "" {
		f.Type += cmp.Or(map[string]string{"date-time": "time"}[schema.Format], schema.Type, "JSON")
	}
	if len(schema.Enum) > 0 {
		f.Text += " One of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(schema.Enum), "[]"), " ", ", ") + "."
	}
	if schema.Default != nil {
		f.Text += fmt.Sprintf(" %v unless set.", schema.Default)
	}
	return f
}
