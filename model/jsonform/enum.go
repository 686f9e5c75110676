package jsonform

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/tandem-platform/tandem/model"
)

type enumForm struct {
	name     string
	numbers  []int32 // of the constants that are not retired
	names    names   // likewise
	byCode   map[string]int32
	byNumber map[int32]model.Constant
	retired  names
}

func newEnumForm(e *model.Enum) *enumForm {
	form := &enumForm{name: e.Name, byCode: map[string]int32{}, byNumber: map[int32]model.Constant{}}
	for _, c := range e.Constants {
		form.byNumber[c.Number] = c
		if c.Retired {
			form.retired.add(c.Decl)
			continue
		}
		form.numbers = append(form.numbers, c.Number)
		form.names.add(c.Decl)
		if c.Code != "" {
			form.byCode[c.Code] = c.Number
		}
	}
	return form
}

func (e *enumForm) parse(t token) (int32, error) {
	switch t.kind {
	case gjson.Number:
		return e.parseNumber(t)
	case gjson.String:
		return e.parseName(t.text)
	}
	return 0, t.mismatch("the name of a " + e.name)
}

// parseNumber takes zero even if it has no name, since an unset field prints so.
func (e *enumForm) parseNumber(t token) (int32, error) {
	number, err := parseInt(t, 32)
	if c, declared := e.byNumber[int32(number)]; number != 0 && (!declared || c.Retired) {
		return 0, fmt.Errorf("%s has no value %d; %s", e.name, number, model.Suggest(t.text, e.names.all))
	}
	return int32(number), err
}

// parseName prefers an exact name to a code, and a code to another spelling.
func (e *enumForm) parseName(text string) (int32, error) {
	index, isName := e.names.find(text)
	if number, isCode := e.byCode[text]; isCode && (!isName || e.names.all[index] != text) {
		return number, nil
	} else if isName {
		return e.numbers[index], nil
	}
	if _, retired := e.retired.find(text); retired {
		return 0, fmt.Errorf("the value %.60q of %s is retired", text, e.name)
	}
	return 0, fmt.Errorf("%s has no value %.60q; %s", e.name, text, model.Suggest(text, e.names.all))
}
