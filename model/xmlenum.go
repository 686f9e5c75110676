package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

func xmlEnum(d *xmlDecl) *Enum {
	enum := &Enum{Decl: Decl{Name: d.schemaName, Doc: d.doc(""), Pos: d.pos()}}
	nodes := d.children([]string{"const"})
	valueKind := enumValueKind(d, nodes)
	declared := map[string]*xmlDecl{}
	names := nameSet{}
	numbers := map[int32]bool{}
	for _, n := range nodes {
		c := declareXML(n, declared)
		if c == nil {
			continue
		}
		constant := Constant{Decl: Decl{Name: names.claim(legalName(n, c.name)), Doc: n.doc(""), Pos: n.pos(), Retired: n.flag("retired")}}
		number, code, ok := constantValue(n, valueKind)
		// Java tells constants apart by name, so two may have one value.
		if !ok || numbers[number] {
			number = derivedNumber(constant.Name)
		}
		constant.Number = number
		constant.Code = code
		numbers[number] = true
		enum.Constants = append(enum.Constants, constant)
	}
	return enum
}

// enumValueKind returns Int32, xmlChar or Text.
func enumValueKind(d *xmlDecl, constants []xmlNode) Kind {
	declared := d.Attr("type")
	switch kind := xmlScalar(declared); {
	case kind == xmlChar || kind == Text:
		return kind
	case slices.Contains(signedKinds, kind):
		return Int32
	case declared != "":
		d.report("the type of enum %s is %.80q; write int, char or string", d.name, declared)
		return Text
	}
	for _, n := range constants {
		if _, err := strconv.ParseInt(cmp.Or(n.Attr("value"), "0"), 10, 32); err != nil {
			return Text
		}
	}
	return Int32
}

// constantValue reports false if the constant has no usable value.
func constantValue(n xmlNode, kind Kind) (number int32, code string, ok bool) {
	code = n.RawAttr("value")
	switch {
	case code == "":
		return 0, "", false
	case kind == Int32:
		v, ok := n.integer("value", math.MinInt32, math.MaxInt32)
		return int32(v), "", ok
	case kind == Text:
		// From the value, so that the constant can be renamed.
		return derivedNumber(code), code, true
	}
	code = cmp.Or(strings.TrimSpace(code), code)
	if unquoted, err := strconv.Unquote("'" + strings.Trim(code, "'") + "'"); err == nil && len(code) > 1 {
		code = unquoted // as Java writes it: 'A' or \u0001
	}
	char, size := utf8.DecodeRuneInString(code)
	if size == 0 || size != len(code) {
		n.report(`the value %.80q is not one character; shorten it, or give the enum type="string"`, n.RawAttr("value"))
		return 0, "", false
	}
	return char, code, true
}
