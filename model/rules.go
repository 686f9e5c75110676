package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/model/decimal"
)

// Rules are applied to a field of a message before its handler runs. Values are
// written as in a model file, and an empty one is no rule.
type Rules struct {
	// Required refuses an optional that is absent, or any other field that is zero.
	Required bool `json:"required,omitempty"`
	// Default fills in a field that Required would refuse.
	Default string `json:"default,omitempty"`
	// Min and Max bound a number or a duration, or the length of a string, bytes or a list.
	Min string `json:"min,omitempty"`
	Max string `json:"max,omitempty"`
}

// Unwrapped returns the type of an optional's value, or else t.
func (t Type) Unwrapped() Type {
	if t.Kind == OptionalKind {
		return *t.Elem
	}
	return t
}

// HasLength reports whether Rules bound the length of this kind, and not its value.
func (k Kind) HasLength() bool { return k == Text || k == InlineKind || k == Bytes || k == ListKind }

// HasRules reports whether a live field of a message or a value has rules, at any depth.
func (s *Schema) HasRules(of *Struct) bool { return s.hasRules(of, map[*Struct]bool{}) }

func (s *Schema) hasRules(of *Struct, seen map[*Struct]bool) bool {
	if of == nil || seen[of] {
		return false
	}
	seen[of] = true
	return slices.ContainsFunc(of.Fields, func(f Field) bool {
		return !f.Retired && (f.Rules != Rules{} || s.hasRules(s.Value(f.Type.innermost().Name), seen))
	})
}

// Bounds returns about the least and the greatest value, or length, that a field's rules allow. Either may be infinite.
func (f Field) Bounds() (lowest, highest float64) {
	lowest, highest, _ = f.parseBounds()
	return lowest, highest
}

func (f Field) parseBounds() (lowest, highest float64, _ error) {
	kind := f.Type.Unwrapped().Kind
	if kind.HasLength() {
		kind = Int32
	}
	lowest, lowErr := parseNumber(kind, f.Rules.Min, math.Inf(-1))
	highest, highErr := parseNumber(kind, f.Rules.Max, math.Inf(1))
	return lowest, highest, cmp.Or(lowErr, highErr)
}

// IsNeeded reports whether a field's rules refuse a message that leaves it out.
func (f Field) IsNeeded() bool {
	lowest, highest := f.Bounds()
	return f.Rules.Required || f.Rules.Default == "" && f.Type.Kind != OptionalKind && (lowest > 0 || highest < 0)
}

// isStricterThan reports whether a field's rules refuse something that its predecessor's allowed.
func (f Field) isStricterThan(was Field) bool {
	lowest, highest := f.Bounds()
	wasLowest, wasHighest := was.Bounds()
	return lowest > wasLowest || highest < wasHighest || f.IsNeeded() && !was.IsNeeded()
}

func (c *checker) rules() {
	for _, owner := range c.schema.structs() {
		for _, f := range owner.Fields {
			if f.Rules == (Rules{}) || f.Type.innermost().Kind == "" {
				continue
			}
			if err := c.checkRules(owner, f); err != nil {
				c.problems.Add(f.Pos, "field %s.%s %v", owner.Name, f.Name, err)
			}
		}
	}
}

func (c *checker) checkRules(owner *Struct, f Field) error {
	switch {
	case c.schema.Entity(owner.Name) != nil, owner.Status != 0:
		return errors.New("cannot have rules, which are checked only in the messages that handlers are given")
	case f.Rules.Required && f.Rules.Default != "":
		return errors.New("is required and has a default; keep one")
	case f.Rules.Required && f.Type.Kind == Bool:
		return errors.New("could never be false, which cannot be told from absent; make it optional<bool>")
	}
	lowest, highest, err := f.parseBounds()
	if err != nil {
		return fmt.Errorf("cannot have that min or max: %w", err)
	}
	if lowest > highest {
		return fmt.Errorf("has a min of %s, which is over its max of %s", f.Rules.Min, f.Rules.Max)
	}
	return c.checkDefault(owner, f)
}

func (c *checker) checkDefault(owner *Struct, f Field) error {
	text := f.Rules.Default
	if text == "" {
		return nil
	}
	t := f.Type.Unwrapped()
	zeroIsAValue, err := c.parseDefault(t, text)
	switch {
	case err != nil:
		return fmt.Errorf("cannot have that default: %w", err)
	case zeroIsAValue && f.Type.Kind != OptionalKind:
		return fmt.Errorf("would get its default in place of a zero too; make it optional<%s>", t)
	case c.isShardKey(owner, f):
		return errors.New("chooses a shard before any default is filled in; remove the default")
	}
	return checkDefaultWithinBounds(f)
}

// parseDefault also reports whether a sender might mean the type's zero.
func (c *checker) parseDefault(t Type, text string) (zeroIsAValue bool, err error) {
	switch t.Kind {
	case Text:
		return false, nil
	case InlineKind:
		if limit := c.schema.Inline(t.Name).Max; len(text) > limit {
			err = fmt.Errorf("a %s has at most %d bytes", t.Name, limit)
		}
		return false, err
	case EnumKind:
		constants := c.schema.Enum(t.Name).Constants
		if found := named(constants, text); found.Name == "" || found.Retired {
			err = fmt.Errorf("%s has no value %.80q", t.Name, text)
		}
		return slices.ContainsFunc(constants, func(constant Constant) bool { return constant.Number == 0 }), err
	case Bool:
		if text != "true" && text != "false" {
			err = errors.New("write true or false")
		}
		return true, err
	}
	_, err = parseNumber(t.Kind, text, 0)
	return true, err
}

func checkDefaultWithinBounds(f Field) error {
	value := float64(len(f.Rules.Default))
	if kind := f.Type.Unwrapped().Kind; !kind.HasLength() {
		value, _ = parseNumber(kind, f.Rules.Default, 0) // which has been checked, unless the kind has no bounds
	}
	if lowest, highest := f.Bounds(); value < lowest || value > highest {
		return errors.New("has a default that its min or max would refuse")
	}
	return nil
}

func (c *checker) isShardKey(owner *Struct, f Field) bool {
	return slices.ContainsFunc(c.schema.Messages, func(m *Struct) bool {
		path, err := c.schema.Path(m, m.ShardKey)
		if err != nil || path[len(path)-1].Name != f.Name {
			return false
		}
		return len(path) == 1 && m == owner || len(path) > 1 && path[len(path)-2].Type.Name == owner.Name
	})
}

// parseNumber checks that text is a value of a kind, and returns about that value. For no text, it returns fallback.
func parseNumber(kind Kind, text string, fallback float64) (value float64, err error) {
	bits, _ := strconv.Atoi(strings.TrimLeft(string(kind), "uintfloa")) // zero for a kind that has no size
	switch {
	case text == "":
		return fallback, nil
	case slices.Contains(signedKinds, kind):
		var whole int64
		whole, err = strconv.ParseInt(text, 10, bits)
		value = float64(whole)
	case slices.Contains(unsignedKinds, kind):
		var whole uint64
		whole, err = strconv.ParseUint(text, 10, bits)
		value = float64(whole)
	case kind == Float32, kind == Float64:
		value, err = strconv.ParseFloat(text, bits)
	case kind == Decimal:
		var exact decimal.Decimal
		exact, err = decimal.Parse(text)
		value = exact.Float64()
	case kind == Duration:
		var duration time.Duration
		duration, err = time.ParseDuration(text)
		value = float64(duration)
	default:
		return 0, fmt.Errorf("no %s has one", kind)
	}
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return 0, fmt.Errorf("%.80q is no %s", text, kind)
	}
	return value, nil
}
