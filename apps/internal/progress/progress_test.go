package progress

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheStatusStaysBelowTheLog(t *testing.T) {
	for terminal, want := range map[bool]string{
		true:  "<1%" + "<log\n1%" + "<2%" + "<" + "end\n",
		false: "1%\nlog\n2%\nend\n",
	} {
		var out strings.Builder
		c := &Console{out: &out, terminal: terminal}
		c.Status("1%")
		fmt.Fprintln(c, "log")
		c.Status("2%")
		c.Status("")
		fmt.Fprintln(c, "end")
		if got := strings.ReplaceAll(out.String(), eraseLine, "<"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWatchingEndsWithNoStatus(t *testing.T) {
	var out strings.Builder
	asked := make(chan struct{}, 100)
	stop := (&Console{out: &out, terminal: true}).Watch(func() string {
		asked <- struct{}{}
		return Grouped(1234)
	})
	<-asked
	stop()
	if got := out.String(); !strings.HasSuffix(got, "1,234"+eraseLine) {
		t.Errorf("got %q", got)
	}
}
