package model

// checkStructure applies the rules that span declarations, whatever syntax
// they were read from. It tolerates the gaps that earlier mistakes leave.
func checkStructure(s *Schema, problems *Problems) {
	for _, entity := range s.Entities {
		checkKey(s, entity, problems)
		for _, f := range entity.Fields {
			if f.Type.Kind == MapKind && f.Type.Name == s.Root {
				problems.Add(f.Pos, "%s is the state's root, and cannot be in a map; use another entity", s.Root)
			}
		}
	}
	checkValueNesting(s, problems)
}

func checkKey(s *Schema, entity *Struct, problems *Problems) {
	key := entity.KeyField()
	switch {
	case entity.Name == s.Root:
		if entity.Key != "" {
			problems.Add(entity.Pos, "%s is the state's root, so there is only one; remove its key", entity.Name)
		}
	case entity.Key == "":
		if s.Root != "" {
			problems.Add(entity.Pos, `entity %s has no key; add "key: FIELD", naming the field that tells one from another`, entity.Name)
		}
	case key.Name == "":
		var fields []string
		for _, f := range entity.Fields {
			fields = append(fields, f.Name)
		}
		problems.Add(entity.Pos, "the key of %s is %q, which is not one of its fields; %s", entity.Name, entity.Key, Suggest(entity.Key, fields))
	default:
		switch key.Type.Kind {
		case Bool, Float32, Float64, Time, ValueKind, ListKind, MapKind:
			problems.Add(key.Pos, "the key of %s is a %s; use a string, an integer or an enum", entity.Name, key.Type)
		}
	}
}

// checkValueNesting bounds how deep generated decoders can recurse.
func checkValueNesting(s *Schema, problems *Problems) {
	const visiting = -1
	values := map[string]*Struct{}
	for _, v := range s.Values {
		values[v.Name] = v
	}
	depths := map[string]int{}
	var depthOf func(v *Struct) int
	depthOf = func(v *Struct) int {
		if depth := depths[v.Name]; depth != 0 {
			return depth
		}
		depths[v.Name] = visiting
		depth := 1
		for _, f := range v.Fields {
			switch inner := f.Type.innermost(); {
			case inner.Kind != ValueKind:
			case depths[inner.Name] == visiting:
				problems.Add(f.Pos, "field %s.%s makes %s contain itself; values cannot, but entities can, through a map", v.Name, f.Name, inner.Name)
			default:
				depth = max(depth, depthOf(values[inner.Name])+1)
			}
		}
		if depth == maxNesting+1 {
			problems.Add(v.Pos, "values are nested more than %d deep in %s; flatten them", maxNesting, v.Name)
		}
		depths[v.Name] = depth
		return depth
	}
	for _, v := range s.Values {
		depthOf(v)
	}
}
