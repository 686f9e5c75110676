package codegen

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/model"
)

// effectView is an effect, or the handler of its answer.
type effectView struct {
	Method, Subject string
	Answer          string // empty if it has none
	Policy          string // of an effect: the fields of a glue.Policy for the options that it gives
}

// effectOption is one that //tandem:effect takes, with its field in glue.Policy and its range.
type effectOption struct {
	field       string
	least, most int64
	isDuration  bool
}

var effectOptions = map[string]effectOption{
	"concurrency": {"Concurrency", 1, 4096, false},
	"attempts":    {"Attempts", 1, 1_000_000, false},
	"timeout":     {"Timeout", int64(time.Millisecond), int64(time.Hour), true},
	"backoff":     {"Backoff", int64(time.Millisecond), int64(time.Hour), true},
}

func (d *discovery) addEffect(m annotated) {
	view, ok := d.effectViewOf(m, m.in[2], m.out[:len(m.out)-1])
	given := map[string]bool{}
	for _, word := range m.options {
		name, text, _ := strings.Cut(word, "=")
		option, known := effectOptions[name]
		value, err := option.parse(text)
		switch {
		case !known:
			d.problems.Add(m.pos, "//tandem:effect has no option %.80q; %s", name, model.Suggest(name, slices.Sorted(maps.Keys(effectOptions))))
		case given[name]:
			d.problems.Add(m.pos, "%s is given twice; keep one", name)
		case err != nil:
			d.problems.Add(m.pos, "%s is %.80q; %v", name, text, err)
		}
		given[name] = true
		view.Policy += fmt.Sprintf("%s: %d, ", option.field, value)
	}
	if ok {
		m.app.Effects = append(m.app.Effects, view)
	}
}

func (o effectOption) parse(text string) (int64, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	advice := fmt.Sprintf("a number from %d to %d", o.least, o.most)
	if o.isDuration {
		var duration time.Duration
		duration, err = time.ParseDuration(text)
		value = int64(duration)
		advice = fmt.Sprintf("a duration from %v to %v", time.Duration(o.least), time.Duration(o.most))
	}
	if err != nil || value < o.least || value > o.most {
		return 0, fmt.Errorf("write %s, after = and with no spaces", advice)
	}
	return value, nil
}

func (d *discovery) addAnswer(m annotated) {
	if view, ok := d.effectViewOf(m, m.in[1], m.in[2:len(m.in)-1]); ok {
		m.app.Answers = append(m.app.Answers, view)
	}
}

// effectViewOf is given the type of the answer, if there is one.
func (d *discovery) effectViewOf(m annotated, subject typeName, answers []typeName) (effectView, bool) {
	view := effectView{Method: m.name, Subject: subject.name}
	_, message := d.resolve(m.app, subject, "message", "", modelView.Handleable)
	if message == nil || len(answers) == 0 {
		return view, message != nil
	}
	_, answer := d.resolve(m.app, answers[0], "message", "", modelView.Handleable)
	view.Answer = answers[0].name
	return view, answer != nil
}
