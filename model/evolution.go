package model

// evolution checks the keys by which a model changes: was, version and retiring.
func (c *checker) evolution() {
	var types []Decl
	for _, s := range c.schema.structs() {
		types = append(types, s.Decl)
		c.formerNames(declsOf(s.Fields))
		isEntity := c.schema.Entity(s.Name) == s
		if s.Version != 0 && s.Name == c.schema.Root {
			c.problems.Add(s.Pos, "%s is the state's root, which has no version; change its fields with a //tandem:command", s.Name)
		}
		for _, f := range s.Fields {
			if f.Retiring && (!isEntity || f.Name == s.Key) {
				c.problems.Add(f.Pos, `field %s.%s cannot be retiring, which is for an entity's fields other than its key`, s.Name, f.Name)
			}
		}
	}
	for _, enum := range c.schema.Enums {
		types = append(types, enum.Decl)
		c.formerNames(declsOf(enum.Constants))
	}
	for _, inline := range c.schema.Strings {
		types = append(types, inline.Decl)
	}
	c.formerNames(types)
}

// formerNames checks that a name means one thing in JSON, where a declaration answers to both of its names.
func (c *checker) formerNames(decls []Decl) {
	owners := map[string]string{}
	for _, d := range decls {
		owners[d.Name] = d.Name
	}
	for _, d := range decls {
		if d.Was == "" {
			continue
		}
		if owner, taken := owners[d.Was]; taken {
			c.problems.Add(d.Pos, `%s was %s, which %s answers to now; in place of "was", write out its id`, d.Name, d.Was, owner)
		}
		owners[d.Was] = d.Name
	}
}

func declsOf[D numbered](all []D) (decls []Decl) {
	for _, d := range all {
		decl, _ := d.identity()
		decls = append(decls, decl)
	}
	return decls
}

// successors calls visit with each pair of declarations that have one id.
func successors[D numbered](old, now []D, visit func(was, now D)) {
	byID := map[int64]D{}
	for _, d := range now {
		_, id := d.identity()
		byID[id] = d
	}
	for _, was := range old {
		_, id := was.identity()
		if successor, kept := byID[id]; kept {
			visit(was, successor)
		}
	}
}

// changes walks what two versions of a model have in common, and collects remarks on it.
type changes struct {
	old, now *Schema
	field    func(owner string, was, now Field)
	constant func(owner string, was, now Constant)
	added    func(owner string, f Field) // may be nil
	seen     map[typePair]bool
}

func (c *changes) fields(was, now *Struct) {
	successors(was.Fields, now.Fields, func(wasField, nowField Field) {
		if wasField.Retired {
			return
		}
		c.field(now.Name, wasField, nowField)
		c.within(wasField.Type, nowField.Type)
	})
	for _, f := range now.Fields {
		if c.added != nil && !f.Retired && was.FieldWithID(f.ID).Name == "" {
			c.added(now.Name, f)
		}
	}
}

func (c *changes) within(was, now Type) {
	pair := typePair{was: was.Name, now: now.Name}
	switch {
	case was.Key != nil && now.Key != nil:
		c.within(*was.Key, *now.Key)
	case was.Kind != now.Kind || c.seen[pair]:
	case now.Kind == ValueKind:
		c.seen[pair] = true
		c.fields(c.old.Value(was.Name), c.now.Value(now.Name))
	case now.Kind == EnumKind:
		c.seen[pair] = true
		successors(c.old.Enum(was.Name).Constants, c.now.Enum(now.Name).Constants, func(a, b Constant) { c.constant(now.Name, a, b) })
	}
	if was.Elem != nil && now.Elem != nil {
		c.within(*was.Elem, *now.Elem)
	}
}
