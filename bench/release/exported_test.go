package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	st "pipit/bench/stack/stacktest"
)

// exportedFacts states what other Go programs can import: each name, with its signature or type.
func exportedFacts(t *testing.T) facts {
	f, root := facts{}, os.DirFS("../..")
	for _, top := range []string{"shared", "control", "edge"} {
		st.Must(t, fs.WalkDir(root, top, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "internal" || entry.Name() == "cmd" || entry.Name() == "testdata":
				return fs.SkipDir
			case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.SkipObjectResolution)
			if err == nil {
				f.addDeclarations(path.Dir(name), file)
			}
			return err
		}))
	}
	return f
}

func (f facts) addDeclarations(pkg string, file *ast.File) {
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch d := node.(type) {
		case *ast.FuncDecl:
			receiver := strings.TrimPrefix(typesOf(d.Recv), "*")
			if d.Recv == nil || token.IsExported(receiver) {
				name := strings.TrimPrefix(receiver+"."+d.Name.Name, ".")
				f.add(pkg, "func", name+"("+typesOf(d.Type.Params)+")", "("+typesOf(d.Type.Results)+")")
			}
		case *ast.ValueSpec:
			for _, name := range d.Names {
				f.add(pkg, "value", name.Name)
			}
		case *ast.TypeSpec:
			f.addType(pkg, d)
		default:
			return true
		}
		return false
	})
}

func (f facts) addType(pkg string, d *ast.TypeSpec) {
	f.add(pkg, "type", d.Name.Name)
	record, ok := d.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range record.Fields.List {
		if len(field.Names) == 0 {
			f.add(pkg, "type", d.Name.Name, "embeds", types.ExprString(field.Type))
		}
		for _, name := range field.Names {
			f.add(pkg, "field", d.Name.Name+"."+name.Name, types.ExprString(field.Type))
		}
	}
}

// typesOf leaves out the names of parameters, which no caller depends on.
func typesOf(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var all []string
	for _, field := range list.List {
		for range max(1, len(field.Names)) {
			all = append(all, types.ExprString(field.Type))
		}
	}
	return strings.Join(all, ", ")
}

// moved follows internal types, which no other program can name, to their new packages. Their fields are flags.
var moved = strings.NewReplacer(" links.Config\n", " archive.Config\n", " api.Limits\n", " gate.Limits\n")

func TestThePackagesExportAllThatTheyDid(t *testing.T) {
	t.Parallel()
	today := exportedFacts(t)
	eachRelease(t, func(t *testing.T, f fixture) {
		wantKept(t, parseFacts(moved.Replace(f.read(t, "exported.txt"))), today)
	})
}
