package codegen

import (
	"fmt"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"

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

var (
	camelHump     = regexp.MustCompile(`([a-z])([A-Z])`)
	alphanumerics = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// words splits a name at its punctuation, and where a capital follows a small letter.
func words(name string) []string {
	return alphanumerics.FindAllString(camelHump.ReplaceAllString(name, "$1 $2"), -1)
}

// lowerShouted lower-cases a name that is in Java's style for constants, such as SELL_SHORT.
func lowerShouted(name string) string {
	if name == strings.ToUpper(name) {
		return strings.ToLower(name)
	}
	return name
}

// specialFolder matches what the go command treats specially, or refuses for Windows' sake.
var specialFolder = regexp.MustCompile(`^(main|init|vendor|testdata|documentation|con|prn|aux|nul|com[1-9]|lpt[1-9])$`)

// packageName returns a name that Go takes for a package, and for its folder.
func packageName(name string) string {
	name = strings.ToLower(strings.Join(words(name), ""))
	if !token.IsIdentifier(name) && !token.IsKeyword(name) {
		return "model" + name
	}
	if token.IsKeyword(name) || specialFolder.MatchString(name) {
		return name + "model"
	}
	return name
}

// vetted lists the method names whose signatures "go vet" has opinions on.
var vetted = []string{
	"As", "Format", "GobDecode", "GobEncode", "Is", "MarshalJSON", "MarshalXML", "ReadByte", "ReadFrom", "ReadRune", "Scan",
	"Seek", "UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "Unwrap", "WriteByte", "WriteTo",
}

// scope is the names that are taken in one Go scope.
type scope map[string]bool

func newScope(reserved ...string) scope {
	s := scope{}
	for _, name := range reserved {
		s[name] = true
	}
	return s
}

// claim takes a name, and those made by putting it for the * in each pattern.
// It adds underscores until all are free, because a model that was written for
// another language cannot be asked to change.
func (s scope) claim(name string, patterns ...string) string {
	patterns = append(patterns, "*")
	for slices.ContainsFunc(patterns, func(p string) bool { return s[strings.Replace(p, "*", name, 1)] }) {
		name += "_"
	}
	for _, p := range patterns {
		s[strings.Replace(p, "*", name, 1)] = true
	}
	return name
}

// within names a member of a declaration.
type within struct{ owner, member string }

// names is what a model's declarations are called in Go.
type names struct {
	types    map[string]string
	channels map[string]string
	members  map[within]string // fields, enums' constants and indexes' accessors
	calls    map[within]string // by channel and message
}

func nameAll(schema *model.Schema) names {
	n := names{map[string]string{}, map[string]string{}, map[within]string{}, map[within]string{}}
	top := newScope("State", "NewState", "Timer", "AnyMessage")
	claim := func(d model.Decl, patterns ...string) {
		if !d.Retired {
			n.types[d.Name] = top.claim(exported(d.Name), patterns...)
		}
	}
	for _, m := range schema.Messages {
		claim(m.Decl, "TypeOf*")
		n.nameFields(schema, m)
	}
	for _, e := range schema.Entities {
		patterns := []string{"*View", "Derive*"}
		if e.Version != 0 {
			patterns = append(patterns, "Migrate*")
		}
		claim(e.Decl, patterns...)
		n.nameAccessors(schema, e)
	}
	for _, v := range schema.Values {
		claim(v.Decl)
		n.nameFields(schema, v)
	}
	for _, s := range schema.Strings {
		claim(s.Decl, "Parse*", "Must*")
	}
	for _, e := range schema.Enums {
		claim(e.Decl, "*WithCode")
	}
	for _, c := range live(schema.Channels) {
		n.channels[c.Name] = top.claim(exported(c.Name), "*Channel", "*Message", "*Sender", "*Subscriber", "*Caller")
		methods := newScope(append([]string{"CallerOf", "Close", "OnShard", "Shards", "WithKey"}, vetted...)...)
		for _, m := range c.Messages {
			n.calls[within{c.Name, m}] = methods.claim(exported(m))
		}
	}
	for _, e := range schema.Enums {
		for _, c := range live(e.Constants) {
			n.members[within{e.Name, c.Name}] = top.claim(n.types[e.Name] + exported(lowerShouted(c.Name)))
		}
	}
	return n
}

// renamings describes the types and channels that have been given underscores.
func (n names) renamings() (notices []string) {
	for _, given := range []map[string]string{n.types, n.channels} {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if given[name] != exported(name) {
				notices = append(notices, fmt.Sprintf("%s is %s in Go, since its name, or one made from it, is taken", name, given[name]))
			}
		}
	}
	return notices
}

func (n names) nameFields(schema *model.Schema, s *model.Struct) {
	members := newScope("AppendTo", "Decode", "ModelID")
	members["Error"] = s.Status != 0
	members["Validate"] = schema.HasRules(s)
	for _, f := range live(s.Fields) {
		n.members[within{s.Name, f.Name}] = members.claim(exported(f.Name))
	}
}

func (n names) nameAccessors(schema *model.Schema, entity *model.Struct) {
	members := newScope(append([]string{n.types[entity.Name] + "View"}, vetted...)...)
	for _, f := range live(entity.Fields) {
		name := "version"
		switch {
		case f.Appendable:
			name = members.claim(exported(f.Name), "Set*", "Append*", "Prefetch*", "*Len")
		case f.Name != model.VersionField:
			name = members.claim(exported(f.Name), "Set*")
		}
		n.members[within{entity.Name, f.Name}] = name
	}
	for _, f := range live(entity.Fields) {
		for _, indexed := range indexesOf(schema, f) {
			n.members[within{entity.Name, f.Name + "." + indexed.Name}] = members.claim(exported(f.Name) + "By" + exported(indexed.Name))
		}
	}
}

// indexesOf returns the indexed fields of the entities that a field holds.
func indexesOf(schema *model.Schema, f model.Field) []model.Field {
	held := schema.Entity(f.Type.Entity())
	if held == nil {
		return nil
	}
	return slices.DeleteFunc(live(held.Fields), func(f model.Field) bool { return f.Index == model.NoIndex })
}

// live returns the declarations that are not retired.
func live[D interface{ IsRetired() bool }](decls []D) []D {
	return slices.DeleteFunc(slices.Clone(decls), D.IsRetired)
}
