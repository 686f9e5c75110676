package main

import (
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
)

func keyIn(advice string) string {
	_, key, _ := strings.Cut(advice, "--key ")
	return key
}

func TestAPrintedKeyWorksOnlyWhileTheAppRemembersIt(t *testing.T) {
	start := time.Unix(1_800_000_000, 0)
	first, err := newKeys("", start)
	must(t, err)
	first.begin(1, 6, start)
	interrupted := start.Add(time.Hour)
	first.begin(7, 20, interrupted)
	want := first.key()
	if !strings.HasPrefix(want, frame.RetryKeyPrefix) {
		t.Errorf("%s is not a retry key", want)
	}

	inTime := interrupted.Add(resumeWindow - time.Second)
	second, err := newKeys(keyIn(first.advice()), inTime)
	must(t, err)
	second.begin(second.first, 10, inTime)
	got := second.key()
	if got != want || second.advice() != first.advice() {
		t.Errorf("the second run sends %s and advises %q; want %s and %q", got, second.advice(), want, first.advice())
	}

	_, err = newKeys(keyIn(first.advice()), interrupted.Add(resumeWindow))
	if err == nil || !strings.Contains(err.Error(), "the lines before line 7 took effect: check how many did from there to line 20") {
		t.Errorf("a late run gets error %v", err)
	}
}

func FuzzResumeKey(f *testing.F) {
	f.Add("ABC:7:20:1800000000")
	f.Add("::-1")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, ok := parseResumeKey(resumePrefix + text)
		if !ok {
			return
		}
		again, ok := parseResumeKey(keyIn(parsed.advice()))
		if !ok || again != parsed {
			t.Errorf("%+v is printed as %q, which reads as %+v", parsed, parsed.advice(), again)
		}
	})
}
