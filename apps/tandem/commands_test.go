package main

import (
	"strings"
)

func commanding(p *tillPair) {
	for _, c := range []struct{ line, output, failure string }{
		{"command ADMIN", "Correct {\"by\": int64}\n", ""},
		{`command ADMIN Correct {"by":5} --key once`, `{"amount":5}` + "\n", ""},
		{`command ADMIN Correct {"by":5} --key once`, `{"amount":5}` + "\n", ""},
		{`command ADMIN Correct {"by":1}`, `{"amount":6}` + "\n", ""},
		{"command ADMIN Correct", "", "there is nothing to correct"},
		{`command ADMIN Corect`, "", `did you mean "Correct"?`},
		{`command ADMIN Deposit {"amount":1}`, "", `no command "Deposit"`},
		{`send HTTP orders Correct {"by":1}`, "", `no message "Correct"`},
	} {
		if got := p.output(c.line, "", c.failure); got != c.output {
			p.t.Errorf("%s: got %q, want %q", c.line, got, c.output)
		}
	}
	if history := p.output("journal print "+p.Pair[0].Dir, "", ""); !strings.Contains(history, `"kind":"command","key":"once"`) {
		p.t.Errorf("the journal has no command: %s", history)
	}
}
