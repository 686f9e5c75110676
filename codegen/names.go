package codegen

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tandem-platform/tandem/model"
)

var initialisms = []string{"api", "cpu", "gps", "html", "http", "id", "ip", "json", "sku", "sql", "tcp", "ttl", "uri", "url", "utc", "uuid", "xml"}

// exported turns a model's name into Go's: vehicle_id and vehicleId become VehicleID.
func exported(name string) string {
	var result strings.Builder
	for _, word := range words(name) {
		if slices.Contains(initialisms, strings.ToLower(word)) {
			word = strings.ToUpper(word)
		}
		result.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return result.String()
}

func words(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return r == '_' || r == '-' })
}

// private returns the name of something unexported that belongs to a declaration.
func private(name, role string) string { return role + exported(name) }

// vetted are method names whose signatures "go vet" has opinions on.
var vetted = []string{
	"As", "Format", "GobDecode", "GobEncode", "Is", "MarshalJSON", "MarshalXML", "ReadByte", "ReadFrom", "ReadRune", "Scan",
	"Seek", "UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "Unwrap", "WriteByte", "WriteTo",
}

// member returns a field's name in Go. One that a generated method has, or
// that would pass for a standard method, gets the suffix Field.
func member(f model.Field) string {
	name := exported(f.Name)
	if name == "AppendTo" || name == "Decode" || slices.Contains(vetted, name) {
		name += "Field"
	}
	return name
}

// scope finds declarations that would have one name in Go.
type scope struct {
	owners   map[string]model.Decl
	problems *model.Problems
}

func newScope(problems *model.Problems) scope { return scope{map[string]model.Decl{}, problems} }

func (s scope) claim(d model.Decl, names ...string) {
	for _, name := range names {
		if owner, taken := s.owners[name]; taken && owner.Name == "" {
			s.problems.Add(d.Pos, "%s would be %s in Go, which generated code needs for itself; rename it", d.Name, name)
			return
		} else if taken {
			s.problems.Add(d.Pos, "%s and %s (line %d) would both declare %s in Go; rename one", d.Name, owner.Name, owner.Pos.Line, name)
			return
		}
		s.owners[name] = d
	}
}

func checkNames(schema *model.Schema) error {
	var problems model.Problems
	top := newScope(&problems)
	top.claim(model.Decl{}, "State", "NewState")
	for _, s := range schema.Strings {
		name := exported(s.Name)
		top.claim(s.Decl, name, "Parse"+name, "Must"+name)
	}
	for _, e := range schema.Enums {
		top.claim(e.Decl, exported(e.Name))
		for _, c := range e.Constants {
			top.claim(c.Decl, exported(e.Name)+exported(c.Name))
		}
	}
	for _, s := range slices.Concat(schema.Values, schema.Messages, schema.Entities) {
		name, isEntity := exported(s.Name), slices.Contains(schema.Entities, s)
		members := newScope(&problems)
		top.claim(s.Decl, name)
		if isEntity {
			top.claim(s.Decl, name+"View", name+"Map", "Derive"+name)
			members.claim(model.Decl{}, name+"View")
		} else if s.ID != 0 {
			top.claim(s.Decl, "TypeOf"+name)
		}
		for _, f := range s.Fields {
			members.claim(f.Decl, member(f))
			if isEntity && f.Type.Kind != model.MapKind && f.Name != s.Key {
				members.claim(f.Decl, "Set"+member(f))
			}
		}
	}
	for _, c := range schema.Channels {
		name := exported(c.Name)
		top.claim(c.Decl, name, name+"Channel", name+"Message", name+"Sender", name+"Subscriber")
	}
	return problems.Err()
}
