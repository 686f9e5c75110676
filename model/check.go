package model

// checker applies the rules that hold whatever syntax a schema was read from.
// It tolerates the gaps that earlier mistakes leave, such as a zero Type.
type checker struct {
	schema   *Schema
	problems *Problems
	structs  map[string]*Struct
	keyFlaws map[string]string // by value; "" for one that can be a key
}

func newChecker(s *Schema, problems *Problems) *checker {
	c := &checker{schema: s, problems: problems, structs: map[string]*Struct{}, keyFlaws: map[string]string{}}
	for _, st := range s.structs() {
		c.structs[st.Name] = st
	}
	return c
}

func check(s *Schema, problems *Problems) {
	c := newChecker(s, problems)
	for _, enum := range s.Enums {
		numbers := idClaims[int32]{}
		for _, constant := range enum.Constants {
			numbers.claim(problems, "number", constant.Number, enum.Name+"."+constant.Name, constant.Pos)
		}
	}
	c.structsOf(ValueKind, s.Values)
	c.structsOf(messageKind, s.Messages)
	c.structsOf(EntityKind, s.Entities)
	c.valueNesting()
	if len(*c.problems) == 0 {
		c.flatSizes()
	}
	c.channels()
	c.sharding()
	c.finders()
	c.appendables()
	c.rules()
	c.evolution()
}

func (c *checker) appendables() {
	for _, s := range c.schema.structs() {
		for _, f := range s.Fields {
			if f.Appendable && (c.schema.Entity(s.Name) != s || f.Type.Kind != Bytes) {
				c.problems.Add(f.Pos, `field %s.%s cannot be appendable, which is for an entity's fields of type bytes`, s.Name, f.Name)
			}
		}
	}
}

// idClaims holds who has each id in one scope.
type idClaims[ID comparable] map[ID]Decl

func (claims idClaims[ID]) claim(problems *Problems, noun string, id ID, what string, pos Pos) {
	if owner, taken := claims[id]; taken {
		problems.Add(pos, "%s has %s %v, as %s does at %s; give the newer one another %[2]s", what, noun, id, owner.Name, owner.Pos)
		return
	}
	claims[id] = Decl{Name: what, Pos: pos}
}

func (c *checker) structsOf(kind Kind, structs []*Struct) {
	ids := idClaims[uint32]{}
	for _, s := range structs {
		if kind != ValueKind {
			ids.claim(c.problems, "id", s.ID, string(kind)+" "+s.Name, s.Pos)
		}
		if s.Key != "" {
			c.key(s)
		}
		fieldIDs := idClaims[uint16]{}
		for _, f := range s.Fields {
			what := "field " + s.Name + "." + f.Name
			fieldIDs.claim(c.problems, "id", f.ID, what, f.Pos)
			if flaw := c.typeFlaw(f.Type, kind); flaw != "" {
				c.problems.Add(f.Pos, "%s cannot be %s: %s", what, f.Type, flaw)
			} else if flaw := c.indexFlaw(f, s); flaw != "" {
				c.problems.Add(f.Pos, "%s cannot have an index: %s", what, flaw)
			}
		}
	}
}

func (c *checker) key(entity *Struct) {
	switch key := entity.KeyField(); {
	case entity.Name == c.schema.Root:
		c.problems.Add(entity.Pos, "%s is the state's root, so there is only one; remove its key", entity.Name)
	case key.Name == "":
		c.problems.Add(entity.Pos, "the key of %s is %.80q, which is not one of its fields; %s", entity.Name, entity.Key, Suggest(entity.Key, namesOf(entity.Fields)))
	case key.Retired:
		c.problems.Add(key.Pos, `%s is the key of %s, and cannot be retired; remove "retired"`, key.Name, entity.Name)
	default:
		if flaw := c.keyFlaw(key.Type); flaw != "" {
			c.problems.Add(key.Pos, "%s cannot be the key of %s: %s", key.Name, entity.Name, flaw)
		}
	}
}

// valueNesting bounds how deep generated decoders can recurse.
func (c *checker) valueNesting() {
	const visiting = -1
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
				c.problems.Add(f.Pos, "field %s.%s makes %s contain itself; values cannot, but entities can", v.Name, f.Name, inner.Name)
			default:
				depth = max(depth, depthOf(c.structs[inner.Name])+1)
			}
		}
		if depth == maxNesting+1 {
			c.problems.Add(v.Pos, "values are nested more than %d deep in %s; flatten them", maxNesting, v.Name)
		}
		depths[v.Name] = depth
		return depth
	}
	for _, v := range c.schema.Values {
		depthOf(v)
	}
}

func (c *checker) channels() {
	names, ids := map[string]Pos{}, idClaims[uint32]{}
	repliedOn := map[string]*Channel{} // by request
	for _, channel := range c.schema.Channels {
		if earlier, taken := names[channel.Name]; taken {
			c.problems.Add(channel.Pos, "channel %s is also declared at %s; rename one", channel.Name, earlier)
			continue
		}
		names[channel.Name] = channel.Pos
		if channel.Name == DeadLetters {
			c.problems.Add(channel.Pos, "every app already has a channel called %s; choose another name", DeadLetters)
		}
		ids.claim(c.problems, "id", channel.ID, "channel "+channel.Name, channel.Pos)
		c.replies(channel, repliedOn)
		c.direction(channel)
	}
}

func (c *checker) replies(channel *Channel, repliedOn map[string]*Channel) {
	for _, request := range channel.Messages {
		reply, ok := channel.Replies[request]
		if !ok {
			continue
		}
		if other := repliedOn[request]; other == nil {
			repliedOn[request] = channel
		} else if other.Replies[request] != reply {
			c.problems.Add(channel.Pos, "the reply to %s is %s here, but %s on channel %s at %s; a message has one type of reply",
				request, reply, other.Replies[request], other.Name, other.Pos)
		}
		if c.structs[reply].Retired && !c.structs[request].Retired {
			c.problems.Add(channel.Pos, "the reply to %s is %s, which is retired; retire both or neither", request, reply)
		}
	}
}
